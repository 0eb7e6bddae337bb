"""The rules that a user's own post-edits teach."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from fairseq_pepe.memory import rulebook
from fairseq_pepe.memory.rows import is_trained
from fairseq_pepe.proposers.protocol import MemoryProposer
from fairseq_pepe.rules.proposing import OWN, propose
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Segment


class RuleProposer(MemoryProposer):
    def look_up(self, db: sqlite3.Connection, segments: Sequence[Segment]) -> list[list[Proposal]]:
        if (own := self.knowledge.scopes.own(db, segments[0])) is None:
            return [[] for _ in segments]
        blocked = rulebook.blocked(db, segments[0].user)
        found = propose(*own, segments, origin=OWN, blocked=blocked, explain=self.knowledge.explain)
        return [[_dated(db, proposal) for proposal in proposals] for proposals in found]


def _dated(db: sqlite3.Connection, proposal: Proposal) -> Proposal:
    """Note whether the network has seen what the proposal rests on. It never sees a block."""
    is_news = bool(proposal.examples) and not is_trained(db, proposal.examples[0])
    return replace(proposal, is_trained=not (is_news or proposal.is_blocked))
