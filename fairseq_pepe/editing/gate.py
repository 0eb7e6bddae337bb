"""The gate: how sure a proposer must be, chosen on held-out post-edits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_THRESHOLDS = (0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -4.0, 4.0, 6.0, 8.0, 12.0)
_HARM_WEIGHT = 2
"""A word made wrong costs a translator as much as this many made right."""
_RESAMPLES, _DOUBT = 2000, 0.025


@dataclass(frozen=True)
class Trial:
    """A proposal for a held-out row. `gain` is the word edits that it saved."""

    user: str
    source: bytes
    score: float
    gain: int


@dataclass(frozen=True)
class Gate:
    """The least score that passes. None lets nothing pass."""

    users: dict[str, float | None]
    shared: float | None

    def threshold(self, user: str) -> float | None:
        return self.users.get(user, self.shared)


def choose_threshold(trials: Sequence[Trial], seed: int) -> float | None:
    """Return the most useful threshold whose gain is clear, the first where several tie."""
    clear = [
        t
        for t in _THRESHOLDS
        if _is_clear(passing(trials, t), seed) and _worth(passing(trials, t)) > 0
    ]
    return max(clear, key=lambda threshold: _worth(passing(trials, threshold)), default=None)


def calibrate(
    personal: Sequence[Trial], shared: Sequence[Trial], users: Sequence[str], seed: int
) -> Gate:
    """Set one threshold for all known users but those whom it harms, and one for strangers."""
    threshold = choose_threshold(personal, seed)
    gains: dict[str, int] = defaultdict(int)
    for trial in passing(personal, threshold):
        gains[trial.user] += trial.gain
    return Gate(
        {user: None if gains[user] < 0 else threshold for user in users},
        choose_threshold(shared, seed),
    )


def passing(trials: Sequence[Trial], threshold: float | None) -> list[Trial]:
    return [trial for trial in trials if threshold is not None and trial.score >= threshold]


def _worth(trials: Sequence[Trial]) -> int:
    return sum(trial.gain if trial.gain > 0 else _HARM_WEIGHT * trial.gain for trial in trials)


def _is_clear(trials: Sequence[Trial], seed: int) -> bool:
    """Bootstrap the gain, keeping together the rows that share a source."""
    gains: dict[bytes, int] = defaultdict(int)
    for trial in trials:
        gains[trial.source] += trial.gain
    # Poisson weights also resample sources with no proposal, so two lucky edits prove nothing.
    weights = np.random.default_rng(seed).poisson(1, (_RESAMPLES, len(gains)))
    return bool(np.quantile(weights @ np.array(list(gains.values())), _DOUBT) > 0)
