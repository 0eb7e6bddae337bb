"""Deciding which rows train and which are held out."""

import logging
from collections import Counter
from collections.abc import Iterable

from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats.table import Row
from fairseq_pepe.text.segments import source_key

logger = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 1000


def assign_splits(rows: Iterable[Row]) -> list[str | None]:
    """Name each row's split, or None for a row that is skipped.

    A row's own `split` stands. Where no row is valid, some sources are held out from training.
    Without a `pe` column a row is a test row.
    """
    splits: list[str | None] = []
    keys, blank = [], []
    for row in rows:
        split, triplet = row.split() or "train", row.triplet()
        if row.get("pe") is None or split == "test":
            splits.append("test")
        elif triplet.teaches:
            splits.append(split)
        else:
            splits.append(None)
            blank.append(row.place)
        keys.append(source_key(triplet))
    if blank:
        logger.warning(
            "Skipped rows with a blank mt or pe: %d, the first at %s.", len(blank), blank[0]
        )
    sources = sorted({key for key, split in zip(keys, splits, strict=True) if split == "train"})
    if "valid" in splits or len(sources) < 2:
        return splits
    held_out = set(sources[: min(max(round(_HELD_OUT_SHARE * len(sources)), 1), _MOST_HELD_OUT)])
    return [
        "valid" if split == "train" and key in held_out else split
        for key, split in zip(keys, splits, strict=True)
    ]


def require_training_rows(splits: Iterable[str | None], place: str) -> None:
    counts = Counter(splits)
    if not (counts["train"] and counts["valid"]):
        raise PepeError(
            f"{place}: {counts['train']} usable train rows and {counts['valid']} valid rows. "
            "Give post-edits of at least two different sentences, outside the test split."
        )
