"""Write the folder that fairseq-train and fairseq-generate read."""

import argparse
from collections import Counter
from pathlib import Path

from fairseq_pepe import storage
from fairseq_pepe.cli import common
from fairseq_pepe.corpus.backbone import PAPER_BACKBONE, describe_backbone
from fairseq_pepe.corpus.clusters import PAPER_CLUSTERS
from fairseq_pepe.corpus.inventory import INVENTORY_FILE, Inventory
from fairseq_pepe.corpus.prepare import add_clusters, require_replaceable, write_splits
from fairseq_pepe.corpus.splits import assign_splits, require_training_rows
from fairseq_pepe.editing.folder import ModelFolder
from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats.table import SPLITS, read_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_files(parser, "src, mt, pe and, optionally, user and split")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DATA", help="the folder to write"
    )
    basis = parser.add_mutually_exclusive_group()
    basis.add_argument(
        "--backbone",
        default=PAPER_BACKBONE,
        metavar="B",
        help="a Hugging Face model or folder (default: %(default)s)",
    )
    basis.add_argument(
        "--like",
        type=Path,
        metavar="MODEL",
        help="keep the backbone and users of a model folder, checkpoint or prepared folder",
    )
    parser.add_argument(
        "--clusters",
        type=common.count,
        default=PAPER_CLUSTERS,
        metavar="K",
        help="clusters for the adversary; 0 makes none (default: %(default)s)",
    )
    common.add_seed(parser)


def run(arguments: argparse.Namespace) -> None:
    require_replaceable(arguments.output)
    rows = list(
        read_rows(arguments.files, ("src", "mt") if arguments.like else ("src", "mt", "pe"))
    )
    splits = assign_splits(rows)
    if not any(splits):
        raise PepeError(
            f"{arguments.files[0]}: no row has both mt and pe. To decode, drop the pe column."
        )
    if arguments.like:
        like = _inventory_of(arguments.like)
    else:
        require_training_rows(splits, ", ".join(map(str, arguments.files)))
        backbone, tokeniser = describe_backbone(arguments.backbone)
        like = Inventory(backbone=backbone, tokeniser=tokeniser)
    with storage.staged(arguments.output) as folder:
        folder.mkdir()
        labelled = ((split, row) for split, row in zip(splits, rows, strict=True) if split)
        inventory = write_splits(folder, labelled, like, arguments.user)
        inventory = add_clusters(folder, inventory, arguments.clusters, arguments.seed)
        storage.replace_folder(folder, arguments.output)
    counts = Counter(splits)
    sizes = ", ".join(f"{counts[split]} {split}" for split in SPLITS)
    print(
        f"{arguments.output}: {sizes} rows. "
        f"Users: {len(inventory.users)}. Clusters: {inventory.clusters}."
    )


def _inventory_of(path: Path) -> Inventory:
    if (path / INVENTORY_FILE).exists():
        return Inventory.load(path)
    if not path.is_file():
        if checkpoint := ModelFolder.open(path).checkpoint:
            return Inventory.load(checkpoint.parent)
        raise PepeError(f"{path}: it has no network. Give --like a model from pepe train.")
    from fairseq_pepe.models.checkpoints import load_network  # Imports torch and fairseq.

    return load_network(path).inventory
