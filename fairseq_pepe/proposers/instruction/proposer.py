"""An instruction model's edits start as suggestions, and become edits as the user keeps them.

This never calls the model. It reads the answers that have come by now.
"""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from fairseq_pepe.memory import offers
from fairseq_pepe.memory.outcomes import Tally, find_tally
from fairseq_pepe.proposers.instruction.pieces import Kind, cut, kind_of
from fairseq_pepe.proposers.protocol import MemoryProposer
from fairseq_pepe.rules.pairs import join_pairs
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Segment

ORIGIN = "instruction"
_UNPROVED = "this user has not yet kept enough of this model's edits of this kind"


class InstructionProposer(MemoryProposer):
    def look_up(self, db: sqlite3.Connection, segments: Sequence[Segment]) -> list[list[Proposal]]:
        instructor = self.knowledge.instructor
        answers = [instructor.answer(segment) if instructor else None for segment in segments]
        if not (instructor and any(answers)):
            return [[] for _ in segments]
        trials = {kind: f"{ORIGIN}: {instructor.name}: {kind}" for kind in Kind}
        tallies = {kind: find_tally(db, segments[0], trial) for kind, trial in trials.items()}
        overall = Tally.of_all(tallies.values()).rate()

        def judged(segment: Segment, proposal: Proposal) -> Proposal:
            kind = kind_of(segment.mt, proposal.edits)
            tally = tallies[kind]
            record = f", kept in {tally.kept:.0f} of {tally.rows} segments" * bool(tally.rows)
            reason = f"{instructor.name}, on {kind}{record}"
            proposal = replace(
                proposal, score=tally.score(overall), reason=reason, trial=trials[kind]
            )
            if not tally.is_proved:
                return proposal.doubted(_UNPROVED)
            return offers.unless_undone(db, segment, proposal)

        return [
            [judged(segment, proposal) for proposal in _whole(segment.mt, answer or "")]
            for segment, answer in zip(segments, answers, strict=True)
        ]


def _whole(mt: str, answer: str) -> list[Proposal]:
    """The two marks of a pair change together, or not at all."""
    return join_pairs(mt, [Proposal(piece, 0, ORIGIN) for piece in cut(mt, answer)], -math.inf)
