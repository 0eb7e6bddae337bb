"""How likely this user is to keep each candidate, from the trials of their own rows.

A new user starts from weights that were fitted on many editors. Then, from their trials:

1. The weights are refitted. If they keep what src speaks for, src counts for more.
2. If their latest rows went worse than those weights expect, all scores fall.
3. Each kind of habit gets its own rate. Say 2 of 20 one-off corrections came true again: then one
   correction is no longer enough for an edit, though three in a row still are. If habits failed
   where their scores were low, a low score counts against them.
4. All scores fall until it is clear that the edits which are left help far more than they harm,
   and by a step at least if that costs few kept edits and saves many mistakes.
5. Words that no list or text confirms are written only from a score at which such guesses
   have proved right.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairseq_pepe.rules.counting.arrays import Flags, Floats, Ints
from fairseq_pepe.rules.counting.chances import IN_A_ROW
from fairseq_pepe.rules.scoring.features import FEATURES, MIXED, PRIOR
from fairseq_pepe.rules.scoring.habits import Habit
from fairseq_pepe.rules.scoring.logistic import fit_logistic, held_out_scores
from fairseq_pepe.rules.scoring.trials import TRIAL, Outcome, Trials
from fairseq_pepe.rules.spelling import Spelling

LEAST_CONFIDENCE = 0.74
LEAST_SCORE = math.log(LEAST_CONFIDENCE / (1 - LEAST_CONFIDENCE))

_RETYPED_WEIGHT = 0.5
"""Against an undone edit. The user had to type there anyway."""
_MOST_TRIALS = 10_000
_STIFFNESS, _BIAS_STIFFNESS, _DOUBT_STIFFNESS = 4.0, 2.0, 10.0
_MOST_SHORTFALL = 6.0
_BIAS, _MIXED = FEATURES.index("bias"), FEATURES.index(MIXED)
MIXED_DISCOUNT = 0.7
"""Trials flatter a mixed record: rows in a run share a document, and the next job will not."""
_HALF_LIFE, _LEAST_WEIGHT = 200, 0.03
"""In rows. Editors and their instructions change, so the latest rows say the most."""
_LONG_RUN = 4
_CAUTIONS = (0.0, 0.3, 0.6, 0.9, 1.2, 1.6, 2.0)
_CLEAR_SHARE, _DOUBT = 0.85, 1.0
"""The share of edits that must help, even this many standard errors below what was seen."""
_FAIR_TRADE = 0.25
"""It is worth losing 1% of the kept edits to be rid of 4% of the mistakes."""
# Each habit starts as if it had been kept, and not kept, this many times.
_HABIT_PRIORS = {
    Habit.NONE: (0.01, 1e6),
    Habit.ONCE: (2.0, 0.5),
    Habit.TWICE: (3.0, 0.5),
    Habit.ALWAYS: (6.0, 0.5),
    Habit.USUALLY: (8.0, 1.0),
    Habit.JUST_NOW: (30.0, 2.0),
}
_GUESS_PRIORS = {
    Spelling.MENDED: (6.0, 0.0),
    Spelling.GUESSED_STEM: (6.0, 0.0),
    Spelling.GUESSED_ENDING: (0.0, 2.0),
}
_RIGHT_GUESSES = 0.8
_GUESS_MARGINS = (0.0, 0.4, 0.8, 1.2, 1.6, 2.0, 2.5, 3.0)


@dataclass(frozen=True)
class Calibration:
    weights: Floats
    """One for each feature"""
    habits: Floats
    """The log-odds that an edit of each `Habit` is kept"""
    guesses: Floats
    """The least score at which a word of each `Spelling` may be written"""
    doubt: float
    """The share of a score's shortfall by which a habit's log-odds fall"""

    def scores(self, features: Floats, habits: Ints) -> Floats:
        """Return the log-odds that each candidate is kept."""
        scores = features @ self.weights
        return np.maximum(scores, self.habits[habits] + self.doubt * _shortfall(scores, habits))

    def turns(self, features: Floats) -> Flags:
        """Say of each candidate whether its record is mixed, and its weights alone fall short."""
        return (features[:, _MIXED] > 0) & (features @ self.weights < LEAST_SCORE)

    def without_habits(self) -> Self:
        """A team has no habits: only a rule's score counts."""
        return replace(self, habits=np.full(len(Habit), self.habits[Habit.NONE]))

    def to_bytes(self) -> bytes:
        return (
            np.hstack([self.weights, self.habits, self.guesses, self.doubt]).astype("<f8").tobytes()
        )

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        ends = np.cumsum([len(FEATURES), len(Habit), len(Spelling)])
        weights, habits, guesses, (doubt,) = np.split(np.frombuffer(packed, "<f8"), ends)
        return cls(weights, habits, guesses, doubt)


def calibrate(rows: Sequence[bytes]) -> Calibration:
    """Fit to the packed trials of a user's rows, given from old to new."""
    trials = np.frombuffer(b"".join(rows), TRIAL)[-_MOST_TRIALS:]
    sizes = [len(row) // TRIAL.itemsize for row in rows]
    ages = np.repeat(np.arange(len(rows))[::-1], sizes)[-_MOST_TRIALS:]
    features, is_kept, weights = examples(trials)
    stiffness = np.where(np.arange(len(FEATURES)) == _BIAS, _BIAS_STIFFNESS, _STIFFNESS)
    fitted = fit_logistic(features, is_kept, weights, np.array([*PRIOR.values()]), stiffness)
    scores = held_out_scores(features, is_kept, weights, fitted, stiffness)

    decline = _decline(scores, is_kept, weights * _recency(ages, _HALF_LIFE))
    scores -= decline + MIXED_DISCOUNT * features[:, _MIXED]
    fitted[_MIXED] -= MIXED_DISCOUNT
    habits, doubt = _fit_habits(trials, scores, _recency(ages, _LONG_RUN * _HALF_LIFE))
    kinds, outcomes = trials["habit"], trials["outcome"]
    scores = np.maximum(scores, habits[kinds] + doubt * _shortfall(scores, kinds))

    caution = _thrift(scores, outcomes, _caution(scores, outcomes, ages, forgiven=0))
    fitted[_BIAS] -= decline + caution
    habits[: Habit.JUST_NOW] += doubt * caution  # So that a shortfall does not count it again.
    habits[: Habit.ALWAYS] -= caution
    # One change of mind must not end the user's settled habits too.
    habits[Habit.ALWAYS : Habit.JUST_NOW] -= _caution(scores, outcomes, ages, IN_A_ROW)
    return Calibration(fitted, habits, _least_for_guesses(trials, scores - caution), doubt)


def examples(trials: Trials) -> tuple[Floats, Flags, Floats]:
    """Return the trials' features, whether each was kept, and how much each counts."""
    weights = np.where(trials["outcome"] == Outcome.RETYPED, _RETYPED_WEIGHT, 1.0)
    return trials["features"].astype(np.float64), trials["outcome"] == Outcome.KEPT, weights


def _recency(ages: Ints, half_life: int) -> Floats:
    return np.maximum(0.5 ** (ages / half_life), _LEAST_WEIGHT)


def _decline(scores: Floats, is_kept: Flags, weights: Floats) -> float:
    """Return by how much the likely edits have done worse than their scores."""
    table = np.column_stack([scores, np.ones(len(scores))])
    as_they_are, only_shift = np.array([1.0, 0.0]), np.array([1e9, 1.0])
    return max(-fit_logistic(table, is_kept, weights * (scores > 0), as_they_are, only_shift)[1], 0)


def _fit_habits(trials: Trials, scores: Floats, weights: Floats) -> tuple[Floats, float]:
    """Return each habit's log-odds, and how much of a score's shortfall counts against them."""
    kept, lost = np.array([_HABIT_PRIORS[habit] for habit in Habit]).T
    table = np.column_stack(
        [np.eye(len(Habit))[trials["habit"]], _shortfall(scores, trials["habit"])]
    )
    # A habit is judged by the edits that it alone would make.
    weights = weights * (scores < LEAST_SCORE) * (trials["habit"] != Habit.NONE)
    was_undone = (
        (weights > 0) & (trials["habit"] == Habit.USUALLY) & (trials["outcome"] == Outcome.UNDONE)
    )
    weights[np.flatnonzero(was_undone)[-IN_A_ROW:]] = (
        0  # One change of mind says nothing of the rest.
    )
    prior = np.append(np.log(kept / lost), 0)
    stiffness = np.append(kept * lost / (kept + lost), _DOUBT_STIFFNESS)
    fitted = fit_logistic(table, trials["outcome"] == Outcome.KEPT, weights, prior, stiffness)
    return fitted[:-1], max(fitted[-1], 0)


def _shortfall(scores: Floats, habits: Ints) -> Floats:
    """How far each score lies below an edit's. Nothing from before counts against a new habit."""
    return np.clip(scores - LEAST_SCORE, -_MOST_SHORTFALL, 0) * (habits != Habit.JUST_NOW)


def _thrift(scores: Floats, outcomes: Ints, least: float) -> float:
    """Return `least`, or one step of caution where that trades few kept edits for many mistakes."""

    def worth(caution: float) -> float:
        made = outcomes[scores - caution >= LEAST_SCORE]
        kept = int((made == Outcome.KEPT).sum())
        return math.log(kept + 10) - _FAIR_TRADE * math.log(len(made) - kept + 3)

    return max(least, max(least, _CAUTIONS[1]), key=worth)


def _caution(scores: Floats, outcomes: Ints, ages: Ints, forgiven: int) -> float:
    """Return by how much scores must fall for the edits that are left to be clearly good.

    Each row counts once, however many of its candidates are sure.
    """
    for caution in _CAUTIONS:
        is_made = scores - caution >= LEAST_SCORE
        made, age = outcomes[is_made], ages[is_made]
        weights = _recency(age, _LONG_RUN * _HALF_LIFE) / np.bincount(age)[age]
        helps = float(weights @ (made == Outcome.KEPT)) + 1
        harms = max(float(weights @ (made == Outcome.UNDONE)) - forgiven, 0)
        share = helps / (helps + harms)
        if share - _DOUBT * math.sqrt(share * (1 - share) / (helps + harms)) >= _CLEAR_SHARE:
            break
    return caution


def _least_for_guesses(trials: Trials, scores: Floats) -> Floats:
    """A guess that was retyped is likely to have been no word."""
    least = np.where(np.arange(len(Spelling)) == Spelling.UNREAL, np.inf, -np.inf)

    def were_right(spelling: Spelling, score: float) -> bool:
        made = trials["outcome"][(trials["spelling"] == spelling) & (scores >= score)]
        counts = np.bincount(made, minlength=len(Outcome))
        right, wrong = counts[[Outcome.KEPT, Outcome.RETYPED]] + _GUESS_PRIORS[spelling]
        return bool(right >= _RIGHT_GUESSES * (right + wrong))

    for spelling in _GUESS_PRIORS:
        bars = (LEAST_SCORE + margin for margin in _GUESS_MARGINS)
        least[spelling] = next((bar for bar in bars if were_right(spelling, bar)), np.inf)
    return least
