"""How likely a candidate is to help: weights fitted on many editors, refitted on this one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairseq_pepe.rules.counting.chances import IN_A_ROW
from fairseq_pepe.rules.counting.tally import Flags, Floats, Ints
from fairseq_pepe.rules.scoring.features import FEATURES, PRIOR
from fairseq_pepe.rules.scoring.habits import Habit
from fairseq_pepe.rules.scoring.trials import TRIAL, Trials

LEAST_CONFIDENCE = 0.72
"""Above 2/3, the point at which two edits help for each that harms."""
LEAST_SCORE = math.log(LEAST_CONFIDENCE / (1 - LEAST_CONFIDENCE))

_IDLE_WEIGHT = 0.15
"""An edit that leaves as much to correct counts as this much of a harmful one."""
_STIFFNESS, _BIAS_STIFFNESS = 10.0, 2.0
_HALF_LIFE, _LEAST_WEIGHT = 200, 0.03
"""In rows. Editors and their instructions change, so the latest rows say the most."""
_LONG_RUN = 4
_CAUTIONS = (0.0, 0.4, 0.8, 1.2)
_CLEAR_SHARE, _DOUBT = 0.8, 1.3
"""The share of edits that must help, even this many standard errors below what was seen."""
# Each habit starts as if it had helped and harmed this many times.
_HABIT_PRIORS = {
    Habit.NONE: (0.01, 1e6),
    Habit.ONCE: (2.0, 0.5),
    Habit.TWICE: (3.0, 0.5),
    Habit.ALWAYS: (6.0, 0.5),
    Habit.USUALLY: (10.0, 1.0),
    Habit.JUST_NOW: (30.0, 2.0),
}


@dataclass(frozen=True)
class Calibration:
    weights: Floats
    """One for each feature"""
    habits: Floats
    """The log-odds that each `Habit` helps"""

    def scores(self, features: Floats, habits: Ints) -> Floats:
        """Return the log-odds that each candidate helps rather than harms."""
        return np.maximum(features @ self.weights, self.habits[habits])

    def without_habits(self) -> Self:
        """A team has no habits: only a rule's score counts."""
        return replace(self, habits=np.full(len(Habit), self.habits[Habit.NONE]))

    def to_bytes(self) -> bytes:
        return np.concatenate([self.weights, self.habits]).astype("<f8").tobytes()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        return cls(*np.split(np.frombuffer(packed, "<f8"), [len(FEATURES)]))


def calibrate(rows: Sequence[bytes]) -> Calibration:
    """Fit to the packed trials of a user's rows, given from old to new."""
    trials = np.frombuffer(b"".join(rows), TRIAL)
    ages = np.repeat(np.arange(len(rows))[::-1], [len(row) // TRIAL.itemsize for row in rows])
    features, helped, weights = examples(trials)
    stiffness = np.array([_BIAS_STIFFNESS if f == "bias" else _STIFFNESS for f in FEATURES])
    fitted = fit_logistic(features, helped, weights, np.array([*PRIOR.values()]), stiffness)
    lately = weights * np.maximum(0.5 ** (ages / _HALF_LIFE), _LEAST_WEIGHT)
    # Where the edits that it would make have lately done worse than it expects, all scores fall.
    scores = features @ fitted
    drift = fit_logistic(
        np.column_stack([scores, np.ones(len(scores))]),
        helped,
        lately * (scores > 0),
        np.array([1.0, 0.0]),
        np.array([1e9, 1.0]),
    )[1]
    fitted[FEATURES.index("bias")] += min(drift, 0)
    # A habit is judged by the edits that it alone would make.
    marginal = lately * (features @ fitted < LEAST_SCORE)
    helps, harms = (
        np.bincount(trials["habit"], marginal * outcome, len(Habit)) + prior
        for outcome, prior in zip(
            (helped, ~helped), np.array([_HABIT_PRIORS[h] for h in Habit]).T, strict=True
        )
    )
    habits = np.log(helps / harms)
    recent = 0.5 ** (ages / (_LONG_RUN * _HALF_LIFE))
    overall = Calibration(fitted, habits).scores(features, trials["habit"])
    caution = _caution(overall, trials["gain"], recent, forgiven=0)
    fitted[FEATURES.index("bias")] -= caution
    habits[: Habit.ALWAYS] -= caution
    # One change of mind must not end the user's settled habits too.
    habits[Habit.ALWAYS : Habit.JUST_NOW] -= _caution(overall, trials["gain"], recent, IN_A_ROW)
    return Calibration(fitted, habits)


def _caution(scores: Floats, gains: Ints, weights: Floats, forgiven: int) -> float:
    """Return by how much scores must fall for the edits that are left to be clearly good."""
    for caution in _CAUTIONS:
        made = weights * (scores - caution >= LEAST_SCORE)
        helps, harms = float(made @ (gains > 0)), max(float(made @ (gains < 0)) - forgiven, 0)
        share = (helps + 1) / (helps + harms + 1)
        if share - _DOUBT * math.sqrt(share * (1 - share) / (helps + harms + 1)) >= _CLEAR_SHARE:
            break
    return caution


def examples(trials: Trials) -> tuple[Floats, Flags, Floats]:
    """Return the trials' features, whether each helped, and how much each counts."""
    gains = trials["gain"]
    weights = np.where(gains == 0, _IDLE_WEIGHT, np.minimum(np.abs(gains), 2))
    return trials["features"].astype(np.float64), gains > 0, weights


def fit_logistic(
    features: Floats, helped: Flags, weights: Floats, prior: Floats, stiffness: Floats
) -> Floats:
    """Fit by damped Newton steps, pulled towards `prior`, which scikit-learn cannot do."""

    def loss(guess: Floats) -> float:
        errors = np.logaddexp(0, np.where(helped, -1, 1) * (features @ guess))
        return float(weights @ errors + stiffness @ (guess - prior) ** 2 / 2)

    fitted = prior.copy()
    for _ in range(10):
        chance = (1 + np.tanh(features @ fitted / 2)) / 2
        slope = features.T @ (weights * (chance - helped)) + stiffness * (fitted - prior)
        curve = (features.T * (weights * chance * (1 - chance))) @ features + np.diag(stiffness)
        step = np.linalg.solve(curve, slope)
        fitted = min((fitted - share * step for share in (1, 0.3, 0.05)), key=loss)
        if np.abs(step).max() < 0.01:
            break
    return fitted
