"""A segment that the user has post-edited before comes back as they wrote it."""

import math
import sqlite3
from collections.abc import Sequence

from fairseq_pepe.memory.rows import find_post_edit
from fairseq_pepe.proposers.protocol import MemoryProposer
from fairseq_pepe.text.diffs import edits_between
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Segment

_REASON = "this user's own post-edit of this segment"


class RecallProposer(MemoryProposer):
    def look_up(self, db: sqlite3.Connection, segments: Sequence[Segment]) -> list[list[Proposal]]:
        return [_recall(db, segment) for segment in segments]


def _recall(db: sqlite3.Connection, segment: Segment) -> list[Proposal]:
    if (found := find_post_edit(db, segment)) is None:
        return []
    number, mt, pe = found
    if mt != segment.mt:
        pe = segment.mt.replace(segment.mt.strip(), pe.strip())
    edits = edits_between(segment.mt, pe)
    return [Proposal(edits, math.inf, "memory", _REASON, examples=(number,), settles=True)]
