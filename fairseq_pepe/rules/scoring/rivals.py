"""What the other candidates for the same text say about each one."""

from collections.abc import Sequence

import numpy as np

from fairseq_pepe.rules.counting.arrays import Floats
from fairseq_pepe.rules.scoring.candidates import Candidate

_NEAR, _MOST_COMPARED = 3, 12
"""In units, and in candidates on each side."""


def weigh_rivals(candidates: Sequence[Candidate], rates: Floats) -> dict[str, Floats]:
    """Give the best rate of those that would write something else here, more, less, or nearby."""
    edits = [frozenset(candidate.edits()) for candidate in candidates]
    order = sorted(range(len(edits)), key=lambda n: (candidates[n].row, candidates[n].start))
    best, each_rate = [[0.0] * len(candidates) for _ in range(4)], rates.tolist()
    for place, one in enumerate(order):
        for other in order[place + 1 : place + 1 + _MOST_COMPARED]:
            first, second = candidates[one], candidates[other]
            if first.row != second.row or second.start > first.end + _NEAR:
                break
            if edits[one] < edits[other]:
                kinds = 1, 2
            elif edits[other] < edits[one]:
                kinds = 2, 1
            elif any(
                a != b and a.start <= b.end and b.start <= a.end
                for a in edits[one]
                for b in edits[other]
            ):
                kinds = 0, 0
            else:
                kinds = 3, 3
            for kind, own, rival in ((kinds[0], one, other), (kinds[1], other, one)):
                best[kind][own] = max(best[kind][own], each_rate[rival])
    names = ("a rival", "a larger edit", "a part of it", "an edit nearby")
    return dict(zip(names, np.array(best), strict=True))
