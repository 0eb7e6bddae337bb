"""Trying the network on held-out rows, to set its gate and to see what each user gains."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_pepe.corpus.splits import source_key
from fairseq_pepe.editing.editor import decide
from fairseq_pepe.editing.gate import Gate, Trial, calibrate
from fairseq_pepe.editing.guards import guarded
from fairseq_pepe.editing.network import NetworkProposer
from fairseq_pepe.text.diffs import splice, word_distance
from fairseq_pepe.text.segments import Proposal, Triplet
from fairseq_pepe.training.clock import Clock

_ROWS_AT_ONCE, _ROWS_AFTER_CTRL_C = 128, 256


@dataclass(frozen=True)
class Calibration:
    gate: Gate
    trials: list[Trial]
    """Every proposal that passed the guards, before the gate."""
    rows: Sequence[Triplet]
    edited: list[str]
    """What the post-editor makes of each row, gate included."""


def calibrate_network(
    network: NetworkProposer, valid: Sequence[Triplet], clock: Clock, seed: int
) -> Calibration:
    """Use as many of the valid rows as time allows, in their order."""
    personal: list[list[Proposal]] = []
    shared: list[list[Proposal]] = []
    while len(personal) < len(valid) and _has_time(clock, len(personal)):
        block = valid[len(personal) : len(personal) + _ROWS_AT_ONCE]
        personal += network.propose(block)
        shared += network.propose(block, personal=False)
    rows, users = valid[: len(personal)], network.inventory.users
    trials = [trial for trial in _trials(rows, personal) if trial.user in users]
    gate = calibrate(trials, _trials(rows, shared), users, seed)
    edited = [
        decide(row, found, gate.threshold(row.user)).text
        for row, found in zip(rows, personal, strict=True)
    ]
    return Calibration(gate, trials, rows, edited)


def _has_time(clock: Clock, rows_done: int) -> bool:
    if clock.interrupted and rows_done >= _ROWS_AFTER_CTRL_C:
        return False
    # --minutes may be overrun by a tenth, and more rows make a safer gate.
    return not rows_done or clock.left > -0.05 * clock.budget


def _trials(rows: Sequence[Triplet], proposals: Sequence[list[Proposal]]) -> list[Trial]:
    return [
        Trial(
            row.user,
            source_key(row),
            proposal.score,
            word_distance(row.mt, row.pe) - word_distance(splice(row.mt, proposal.edits), row.pe),
        )
        for row, found in zip(rows, proposals, strict=True)
        for proposal in guarded(row, found)
    ]
