"""`pepe train`: prepare, train, try the adversary, calibrate, and write the model folder."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

from fairseq_pepe import storage
from fairseq_pepe.corpus.augment import mirror_rows
from fairseq_pepe.corpus.backbone import describe_backbone, load_pretrained
from fairseq_pepe.corpus.clusters import PAPER_CLUSTERS
from fairseq_pepe.corpus.inventory import Inventory
from fairseq_pepe.corpus.prepare import add_clusters, write_splits
from fairseq_pepe.corpus.splits import assign_splits, require_training_rows, source_key
from fairseq_pepe.editing import folder
from fairseq_pepe.editing.network import NetworkProposer
from fairseq_pepe.formats.table import Row, read_rows
from fairseq_pepe.metrics.scores import is_slow_for_ter
from fairseq_pepe.text.segments import DEFAULT_USER, Triplet
from fairseq_pepe.training import summary
from fairseq_pepe.training.calibration import calibrate_network
from fairseq_pepe.training.clock import Clock
from fairseq_pepe.training.fairseq_run import Run, run_fairseq

logger = logging.getLogger(__name__)

DEFAULT_BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LEARNING_RATES = {"pepe": 2e-4, "pepe_base": 5e-5}
_BATCH_ROWS, _BATCH_PIECES = 8, 2000
_MOST_EPOCHS, _LEAST_UPDATES = 30, 300
_MOST_CALIBRATION_ROWS = 2000
# Seconds to allow for starting fairseq, and at the end for validating, saving and calibrating.
_START_UP, _WIND_DOWN = 12, 25
_ADVERSARY_SHARE, _LEAST_ADVERSARY_SECONDS = 0.1, 60


@dataclass(frozen=True, kw_only=True)
class Options:
    minutes: float
    arch: str = "pepe"
    backbone: str = DEFAULT_BACKBONE
    seed: int = 1
    user: str = DEFAULT_USER
    fairseq_flags: Sequence[str] = ()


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
        rows += mirror_rows(rows)
        watched = [row for row in valid if not is_slow_for_ter(row.mt, row.pe)] or valid
        splits = {"train": rows, "valid": watched[: round(min(50 + 10 * options.minutes, 500))]}
        labelled = (
            (split, _row(triplet)) for split, triplets in splits.items() for triplet in triplets
        )
        inventory = write_splits(
            work / "data", labelled, Inventory(backbone=backbone, tokeniser=tokeniser), DEFAULT_USER
        )

        seconds = max(clock.left - _START_UP - _WIND_DOWN, clock.left / 2, 1)
        flags = _flags(options, len(rows), seconds, LEARNING_RATES[options.arch])
        run = run_fairseq(
            work / "data",
            work / "main",
            [*flags, "--adversary-weight", "0", *options.fairseq_flags],
            clock,
        )
        if not run.checkpoint.exists():
            raise KeyboardInterrupt
        run = _try_adversary(run, work, inventory, options, len(rows), clock)

        logger.info("%s  Trying the network on the valid rows.", clock)
        network = NetworkProposer(run.checkpoint)
        calibration = calibrate_network(
            network, valid[:_MOST_CALIBRATION_ROWS], clock, options.seed
        )
        gains = summary.user_gains(calibration)
        scores = {user: asdict(gain) for user, gain in gains.items()}
        folder.write_model(model, run.checkpoint, network.inventory, calibration.gate, scores)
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


def _row(triplet: Triplet) -> Row:
    return Row(
        f'The row with the source "{triplet.src[:40]}"',
        ("user", "src", "mt", "pe"),
        astuple(triplet),
    )


def _flags(options: Options, rows: int, seconds: float, rate: float) -> list[str]:
    updates = max(_MOST_EPOCHS * rows // _BATCH_ROWS, _LEAST_UPDATES)
    settings = {
        "task": "personal_ape",
        "arch": options.arch,
        "criterion": "personal_ape_loss",
        "copy-noise": 0.4,
        "seed": options.seed,
        "optimizer": "adam",
        "adam-betas": "(0.9,0.98)",
        "clip-norm": 1,
        "lr": rate,
        "lr-scheduler": "timed_linear",
        "stop-time-hours": f"{seconds / 3600:.8f}",
        "max-update": updates,
        "batch-size": _BATCH_ROWS,
        "max-tokens": _BATCH_PIECES,
        "batch-size-valid": 64,
        "required-batch-size-multiple": 1,
        # Epochs may take seconds or hours, so validation goes by updates.
        "save-interval-updates": 200,
        "save-interval": 10**9,
        "validate-interval": 10**9,
        "keep-interval-updates": 1,
        "patience": 4,
        "log-interval": 5,
        "num-workers": 0,
        "distributed-world-size": 1,
    }
    switches = [
        "rebuild-batches",
        "no-epoch-checkpoints",
        "no-last-checkpoints",
        "no-save-optimizer-state",
    ]
    return [f"--{name}={value}" for name, value in settings.items()] + [
        f"--{name}" for name in switches
    ]


def _try_adversary(
    run: Run, work: Path, inventory: Inventory, options: Options, rows: int, clock: Clock
) -> Run:
    """Where time is left, train on with the cluster adversary. Return the better run."""
    seconds = _ADVERSARY_SHARE * clock.budget
    if run.interrupted or seconds < _LEAST_ADVERSARY_SECONDS or clock.left < 3 * seconds:
        return run
    logger.info("%s  Time is left, so trying the cluster adversary.", clock)
    try:
        if not add_clusters(work / "data", inventory, PAPER_CLUSTERS, options.seed).clusters:
            return run
    except KeyboardInterrupt:
        return run
    flags = _flags(options, rows, seconds, LEARNING_RATES[options.arch] / 4)
    flags += [
        "--adversary-form",
        "reversal",
        *options.fairseq_flags,
        "--finetune-from-model",
        str(run.checkpoint),
    ]
    trial = run_fairseq(work / "data", work / "adversary", flags, clock)
    is_better = trial.checkpoint.exists() and trial.best_ter < run.best_ter
    logger.info(
        "%s  The adversary %s.",
        clock,
        "lowered valid TER, and is kept" if is_better else "did not help",
    )
    return trial if is_better else run
