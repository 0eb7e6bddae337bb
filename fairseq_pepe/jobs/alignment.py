"""Noticing post-edits that have slipped against their MT, before they are learned."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel

from fairseq_pepe.errors import PepeError
from fairseq_pepe.text.segments import Triplet

_SHIFTED_RUN, _FARTHEST_SHIFT = 3, 3
_CLOSER, _CLOSE = 0.2, 0.65


def require_aligned(triplets: Sequence[Triplet], places: Sequence[str]) -> None:
    """Refuse rows in which pe, several times running, belongs to a neighbour's mt."""
    runs: dict[int, int] = {}
    needed = min(_SHIFTED_RUN, max(len(triplets) - 1, 2))
    for row, triplet in enumerate(triplets):
        bar = max(Indel.normalized_similarity(triplet.mt, triplet.pe) + _CLOSER, _CLOSE)
        near = range(max(row - _FARTHEST_SHIFT, 0), min(row + _FARTHEST_SHIFT + 1, len(triplets)))
        runs = {
            other - row: runs.get(other - row, 0) + 1
            for other in (near if bar <= 1 else ())
            if triplets[other].src != triplet.src
            and Indel.normalized_similarity(triplets[other].mt, triplet.pe) >= bar
        }
        for shift, length in runs.items():
            if length >= needed:
                side = "below" if shift > 0 else "above"
                raise PepeError(
                    f"{places[row - length + 1]}: from here on, pe seems to belong to the mt "
                    f"{abs(shift)} {side} it. Line the columns up again. Nothing was learned."
                )
