"""An exact match in the user's translation memory takes the place of the MT."""

import math
import sqlite3
from collections.abc import Sequence

from fairseq_pepe.memory.matches import find_match
from fairseq_pepe.proposers.protocol import MemoryProposer
from fairseq_pepe.text.diffs import edits_between
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Segment

_REASON = "an exact match in this user's translation memory"


class MatchProposer(MemoryProposer):
    def look_up(self, db: sqlite3.Connection, segments: Sequence[Segment]) -> list[list[Proposal]]:
        return [_match(db, segment) for segment in segments]


def _match(db: sqlite3.Connection, segment: Segment) -> list[Proposal]:
    if (match := find_match(db, segment)) is None:
        return []
    pe = segment.mt.replace(segment.mt.strip(), match.pe.strip())
    return [Proposal(edits_between(segment.mt, pe), math.inf, "memory", _REASON, settles=True)]
