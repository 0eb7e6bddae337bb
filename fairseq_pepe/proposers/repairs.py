"""Repairs of markup towards src, for a user who has been making them.

Each kind of repair has its own record. A past row that it would have applied to is a chance, and a
take if the post-edit needed that repair no more and has the markup of src.
"""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence

from fairseq_pepe.memory.history import latest_rows
from fairseq_pepe.proposers.protocol import MemoryProposer
from fairseq_pepe.rules.counting.chances import IN_A_ROW
from fairseq_pepe.rules.proposing import OWN
from fairseq_pepe.text.markup import find_markup, is_like
from fairseq_pepe.text.proposals import Proposal, Record
from fairseq_pepe.text.repairs import find_repairs
from fairseq_pepe.text.segments import Edit, Segment

_MOST_ROWS, _MOST_CHANCES, _MOST_EXAMPLES = 500, 20, 3
_LEAST_SHARE = 0.8
_WITH_MARKUP = "*[[<{%$&]*"

_Chances = list[tuple[int, bool]]
"""Each row's number and whether it was a take, the newest first."""


class RepairProposer(MemoryProposer):
    def look_up(self, db: sqlite3.Connection, segments: Sequence[Segment]) -> list[list[Proposal]]:
        found = [find_repairs(segment.src, segment.mt) for segment in segments]
        chances = _chances(db, segments[0]) if any(found) else {}
        return [
            [
                _proposal(kind, edits, chances[kind])
                for kind, edits in repairs.items()
                if any(is_take for _, is_take in chances[kind])
            ]
            for repairs in found
        ]


def _chances(db: sqlite3.Connection, asker: Segment) -> dict[str, _Chances]:
    found: dict[str, _Chances] = defaultdict(list)
    for number, row in latest_rows(db, asker, _MOST_ROWS, src=_WITH_MARKUP).items():
        for kind in find_repairs(row.src, row.mt):
            if len(found[kind]) < _MOST_CHANCES:
                is_whole = is_like(find_markup(row.pe), find_markup(row.src))
                found[kind].append((number, is_whole and kind not in find_repairs(row.src, row.pe)))
    return found


def _proposal(kind: str, edits: tuple[Edit, ...], chances: _Chances) -> Proposal:
    takes = [number for number, is_take in chances if is_take]
    lately = [is_take for _, is_take in chances[:IN_A_ROW]]
    proposal = Proposal(
        edits,
        math.log((len(takes) + 2) / (len(chances) - len(takes) + 0.5)),
        OWN,
        f"the {kind} of the markup in src, restored {len(takes)} of {len(chances)} times",
        examples=tuple(takes[:_MOST_EXAMPLES]),
        record=Record(taken=len(takes), chances=len(chances)),
    )
    if not any(lately):
        return proposal.vetoed("it was passed up the last three times")
    is_habit = all(lately) or len(takes) >= _LEAST_SHARE * len(chances)
    return proposal if is_habit else proposal.doubted("it is too often passed up")
