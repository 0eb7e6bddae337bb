"""`pepe train`: prepare, train, calibrate, and write the model folder."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple
from pathlib import Path

from fairseq_pepe import storage
from fairseq_pepe.corpus.augment import mirror_rows
from fairseq_pepe.corpus.backbone import describe_backbone, load_pretrained
from fairseq_pepe.corpus.inventory import Inventory
from fairseq_pepe.corpus.prepare import write_splits
from fairseq_pepe.corpus.splits import assign_splits, require_training_rows, source_key
from fairseq_pepe.editing import folder
from fairseq_pepe.editing.network import NetworkProposer
from fairseq_pepe.formats.table import Row, read_rows
from fairseq_pepe.metrics.scores import is_slow_for_ter
from fairseq_pepe.text.segments import DEFAULT_USER, Triplet
from fairseq_pepe.training import summary
from fairseq_pepe.training.calibration import calibrate_network
from fairseq_pepe.training.clock import Clock
from fairseq_pepe.training.stages import Options, run_stages

logger = logging.getLogger(__name__)

_MOST_CALIBRATION_ROWS = 2000


def train(files: Sequence[Path], model: Path, options: Options) -> str:
    """Write a model folder, and return in words what each user gained."""
    folder.require_writable(model)
    rows, valid = _read(files, options.user)
    with storage.staged(model) as work:
        (work / "data").mkdir(parents=True)
        logger.info("Loading %s.", options.backbone)
        backbone, tokeniser = describe_backbone(options.backbone)
        load_pretrained(backbone.name)  # The download is not training time, and may fail.
        clock = Clock(options.minutes)
        logger.info("Training on %d rows, with %d held out as valid rows.", len(rows), len(valid))
        like = Inventory(backbone=backbone, tokeniser=tokeniser)
        inventory = write_splits(work / "data", _labelled(rows, valid, options), like, DEFAULT_USER)
        with clock.catching_ctrl_c():
            checkpoint = run_stages(work / "data", inventory, options, clock)
            logger.info("%s  Trying the network on the valid rows.", clock)
            network = NetworkProposer(checkpoint)
            calibration = calibrate_network(
                network, valid[:_MOST_CALIBRATION_ROWS], clock, options.seed
            )
            gains = summary.user_gains(calibration)
            scores = {user: asdict(gain) for user, gain in gains.items()}
            folder.write_model(model, checkpoint, network.inventory, calibration.gate, scores)
    return summary.describe(calibration, gains)


def _read(files: Sequence[Path], user: str) -> tuple[list[Triplet], list[Triplet]]:
    """Return the distinct train rows, and the valid rows shuffled by source."""
    rows = list(read_rows(files, ("src", "mt", "pe")))
    splits = assign_splits(rows)
    require_training_rows(splits, ", ".join(map(str, files)))
    train_rows, valid = (
        list(
            dict.fromkeys(
                row.triplet(user) for row, split in zip(rows, splits, strict=True) if split == name
            )
        )
        for name in ("train", "valid")
    )
    return train_rows, sorted(valid, key=source_key)


def _labelled(
    rows: list[Triplet], valid: list[Triplet], options: Options
) -> Iterator[tuple[str, Row]]:
    """Yield the rows to train on, and as many valid rows as are quick to watch."""
    watched = [row for row in valid if not is_slow_for_ter(row.mt, row.pe)] or valid
    splits = {
        "train": rows + mirror_rows(rows),
        "valid": watched[: round(min(50 + 8 * options.minutes, 500))],
    }
    for split, triplets in splits.items():
        for triplet in triplets:
            place = f'The row with the source "{triplet.src[:40]}"'
            yield split, Row(place, ("user", "src", "mt", "pe"), astuple(triplet))
