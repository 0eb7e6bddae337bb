"""More rows to learn from, made from the ones there are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fairseq_pepe.text.segments import Triplet


def mirror_rows(triplets: Sequence[Triplet]) -> list[Triplet]:
    """Return, for each row, at most one that shows the same taste from the other side.

    A user who edited a draft would have left their own post-edit alone. A user who accepted a
    draft that someone else edited would undo that edit.
    """
    rewrites: dict[tuple[str, str], list[Triplet]] = defaultdict(list)
    for triplet in triplets:
        if triplet.pe != triplet.mt:
            rewrites[triplet.src, triplet.mt].append(triplet)
    mirrored = []
    for triplet in triplets:
        others = (
            other for other in rewrites[triplet.src, triplet.mt] if other.user != triplet.user
        )
        if triplet.pe != triplet.mt:
            mirrored.append(replace(triplet, mt=triplet.pe))
        elif other := next(others, None):
            mirrored.append(replace(triplet, mt=other.pe))
    return mirrored
