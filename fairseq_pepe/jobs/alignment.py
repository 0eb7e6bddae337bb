"""Noticing post-edits that have slipped against their MT, before they are learned.

One deleted cell moves every pe below it up a row. Each is then far more like the next row's mt than
its own. Three such rows running are a slip.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from fairseq_pepe.errors import PepeError
from fairseq_pepe.text.segments import Triplet

_SHIFTED_RUN, _FARTHEST_SHIFT = 3, 3
_CLOSER, _CLOSE = 0.2, 0.65


class _Slip(NamedTuple):
    rows: range
    shift: int
    """How far below each pe its mt stands."""


def require_aligned(triplets: Sequence[Triplet], places: Sequence[str], remedy: str = "") -> None:
    """Refuse rows that hold a slip. `remedy` is the caller's own, beside mending the file."""
    if slip := next(_slips(triplets), None):
        side = "below" if slip.shift > 0 else "above"
        raise PepeError(
            f"{places[slip.rows.start]}: from here on, pe seems to belong to the mt "
            f"{abs(slip.shift)} {side} it. Line the columns up again{remedy and f', or {remedy}'}. "
            "Nothing was learned."
        )


def slipped_rows(triplets: Sequence[Triplet]) -> set[int]:
    """Find each slip, and follow it both ways to a row whose pe is surely its own.

    A heavy edit hides that its row has slipped, and the pe at a slip's end belongs to no row.
    """
    found: set[int] = set()
    for rows, shift in _slips(triplets):
        found.update(rows)
        for row, step in ((rows.start - 1, -1), (rows.stop, 1)):
            while 0 <= row < len(triplets) and row not in found:
                own = _likeness(triplets, row, row)
                if own >= max(_CLOSE, _likeness(triplets, row, row + shift)):
                    break
                found.add(row)
                row += step
    return found


def _slips(triplets: Sequence[Triplet]) -> Iterator[_Slip]:
    """A long one comes as several that overlap."""
    runs: dict[int, int] = {}
    needed = min(_SHIFTED_RUN, max(len(triplets) - 1, 2))
    for row, triplet in enumerate(triplets):
        bar = max(_likeness(triplets, row, row) + _CLOSER, _CLOSE)
        near = range(max(row - _FARTHEST_SHIFT, 0), min(row + _FARTHEST_SHIFT + 1, len(triplets)))
        runs = {
            other - row: runs.get(other - row, 0) + 1
            for other in (near if bar <= 1 else ())
            if triplets[other].src != triplet.src and _likeness(triplets, row, other) >= bar
        }
        for shift, length in runs.items():
            if length >= needed:
                yield _Slip(range(row - needed + 1, row + 1), shift)


def _likeness(triplets: Sequence[Triplet], pe_row: int, mt_row: int) -> float:
    if not 0 <= mt_row < len(triplets):
        return 0
    return Indel.normalized_similarity(triplets[mt_row].mt, triplets[pe_row].pe)
