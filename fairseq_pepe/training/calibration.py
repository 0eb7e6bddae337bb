"""Trying the network and the memory on held-out rows, to set the gate and see what users gain."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_pepe.editing.decision import decide, take_in_order
from fairseq_pepe.memory import learning
from fairseq_pepe.memory.store import Store
from fairseq_pepe.proposers.gate import Gate, Trial, calibrate, gated, worth
from fairseq_pepe.proposers.network import Network
from fairseq_pepe.proposers.protocol import Knowledge
from fairseq_pepe.proposers.registry import NETWORK, Advice, ask_all
from fairseq_pepe.text.diffs import splice, word_distance
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Triplet, source_key, voice
from fairseq_pepe.training.clock import Clock

_ROWS_AT_ONCE, _ROWS_AFTER_CTRL_C = 128, 256


@dataclass(frozen=True)
class Calibration:
    gate: Gate
    memory_first: bool
    trials: list[Trial]
    """Every proposal of the network that passed the guards, before the gate."""
    rows: Sequence[Triplet]
    edited: list[str]
    """What the post-editor makes of each row, memory and gate included."""


def try_memory(rows: Sequence[Triplet], valid: Sequence[Triplet]) -> list[Advice]:
    """Ask a throwaway memory that holds the train rows alone."""
    store = Store(None)
    learning.learn_trained(store, [*map(learning.Correction, rows)], "", alone=True)
    advice = ask_all(Knowledge(store), valid)
    store.close()
    return advice


def calibrate_network(
    network: Network,
    valid: Sequence[Triplet],
    advice: Sequence[Advice],
    clock: Clock,
    seed: int,
    *,
    for_strangers: bool,
) -> Calibration:
    """Use as many of the valid rows as time allows, in their order."""
    personal: list[list[Proposal]] = []
    shared: list[Trial] = []
    while len(personal) < len(valid) and _has_time(clock, len(personal)):
        block = valid[len(personal) : len(personal) + _ROWS_AT_ONCE]
        personal += network.propose(block, [voice(row) for row in block])
        if for_strangers:
            shared += _trials(block, network.propose(block, [None] * len(block)))
    rows, users = valid[: len(personal)], network.inventory.users
    trials = [trial for trial in _trials(rows, personal) if trial.user in users]
    gate = calibrate(trials, shared, users, seed)
    passed = [
        gated(found, gate.threshold(voice(row))) for row, found in zip(rows, personal, strict=True)
    ]
    outcomes = {
        memory_first: [
            decide(row, item | {NETWORK: found}, memory_first).text
            for row, item, found in zip(rows, advice, passed, strict=False)
        ]
        for memory_first in (False, True)
    }
    memory_first = max(outcomes, key=lambda first: worth(map(_gain, rows, outcomes[first])))
    return Calibration(gate, memory_first, trials, rows, outcomes[memory_first])


def _has_time(clock: Clock, rows_done: int) -> bool:
    if clock.interrupted and rows_done >= _ROWS_AFTER_CTRL_C:
        return False
    # --minutes may be overrun by a tenth, and more rows make a safer gate.
    return not rows_done or clock.left > -0.05 * clock.budget


def _gain(row: Triplet, edited: str) -> int:
    return word_distance(row.mt, row.pe) - word_distance(edited, row.pe)


def _trials(rows: Sequence[Triplet], proposals: Sequence[list[Proposal]]) -> list[Trial]:
    return [
        Trial(voice(row), source_key(row), safe.score, _gain(row, splice(row.mt, safe.edits)))
        for row, found in zip(rows, proposals, strict=True)
        for safe in dict.fromkeys(proposal for _, proposal in take_in_order(row, found).made)
    ]
