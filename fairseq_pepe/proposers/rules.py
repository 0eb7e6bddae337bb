"""The rules that a user's own post-edits teach."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

import regex

from fairseq_pepe.memory import rulebook
from fairseq_pepe.memory.history import writes_dotless_i
from fairseq_pepe.memory.rows import is_trained, read_triplets
from fairseq_pepe.proposers.protocol import MemoryProposer
from fairseq_pepe.rules.proposing import OWN, propose
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Segment

_FINAL_MARK = regex.compile(r"(?r)([\p{Term}…])\s*")
_STEM = 4


class RuleProposer(MemoryProposer):
    def look_up(self, db: sqlite3.Connection, segments: Sequence[Segment]) -> list[list[Proposal]]:
        if (own := self.knowledge.scopes.own(db, segments[0])) is None:
            return [[] for _ in segments]
        blocked = rulebook.blocked(db, segments[0].user, segments[0].project)
        found = propose(*own, segments, origin=OWN, blocked=blocked, explain=self.knowledge.explain)
        return [
            [_dated(db, _ending_as_before(db, segment, _dotted(db, segment, p))) for p in proposals]
            for segment, proposals in zip(segments, found, strict=True)
        ]


def _ending_as_before(db: sqlite3.Connection, segment: Segment, proposal: Proposal) -> Proposal:
    """A user who adds the full stop that src has does not add one to a label or a question."""
    last = proposal.edits[-1] if proposal.edits else None
    if not (last and last.start >= len(segment.mt.rstrip()) and _final_mark(last.text)):
        return proposal
    sources = [row.src for row in read_triplets(db, proposal.examples)]
    if not segment.src.strip() or _final_mark(segment.src) in map(_final_mark, sources):
        return proposal
    return proposal.doubted("src ends otherwise than where this mark was added")


def _final_mark(text: str) -> str:
    return found[1] if (found := _FINAL_MARK.match(text)) else ""


def _dotted(db: sqlite3.Connection, segment: Segment, proposal: Proposal) -> Proposal:
    """Make the capital of i an İ where the language or the user's rows call for it.

    A rule sees only mt, which may be too short to show its alphabet.
    """
    first = proposal.edits[0] if proposal.edits else None
    if not (first and first.text.startswith("I") and writes_dotless_i(db, segment)):
        return proposal
    stem = first.text[1:_STEM]
    taught = " ".join(row.pe for row in read_triplets(db, proposal.examples))
    if f"i{stem}" not in taught and f"İ{stem}" not in taught:
        return proposal
    if f"I{stem}" in taught or segment.mt.startswith(f"I{stem}", first.start):
        return proposal
    return replace(proposal, edits=(replace(first, text=f"İ{first.text[1:]}"), *proposal.edits[1:]))


def _dated(db: sqlite3.Connection, proposal: Proposal) -> Proposal:
    """Note whether the network has seen what the proposal rests on. It never sees a block."""
    is_news = bool(proposal.examples) and not is_trained(db, proposal.examples[0])
    return replace(proposal, is_trained=not (is_news or proposal.is_blocked))
