"""Calibration, on trials that are written out here."""

import numpy as np
import pytest

from fairseq_pepe.rules.scoring.calibration import LEAST_SCORE, Calibration, calibrate
from fairseq_pepe.rules.scoring.features import FEATURES, PRIOR
from fairseq_pepe.rules.scoring.habits import Habit
from fairseq_pepe.rules.scoring.trials import TRIAL, Outcome, outcome
from fairseq_pepe.rules.spelling import Spelling
from fairseq_pepe.rules.units import read_text

KEPT, RETYPED, UNDONE = Outcome


def features(score):
    """Describe a candidate to which a new user's weights give this score."""
    values = {"bias": 1, "anywhere": (score - PRIOR["bias"]) / PRIOR["anywhere"]}
    return np.array([values.get(name, 0) for name in FEATURES])


def rows(outcomes, score=2.0, habit=Habit.NONE, spelling=Spelling.WRITTEN):
    return [
        np.array([(features(score), habit, spelling, each)], TRIAL).tobytes() for each in outcomes
    ]


def is_made(calibration, score=2.0, habit=Habit.NONE):
    return calibration.scores(features(score)[None], np.array([habit]))[0] >= LEAST_SCORE


@pytest.mark.parametrize(
    ("pe", "expected"),
    [
        ("Das Telefon ist hier.", KEPT),
        ("Das Smartphone ist da.", RETYPED),
        ("Das Handy ist hier.", UNDONE),
    ],
)
def test_a_trial_tells_a_kept_edit_from_a_retyped_one(pe, expected):
    texts = ("Das Handy ist da.", "Das Telefon ist da.", pe)
    assert outcome(*(read_text(text).units for text in texts)) == expected


def test_a_new_user_gets_likely_edits_and_first_corrections():
    new = calibrate([])
    assert is_made(new)
    assert is_made(new, -5, Habit.ONCE)
    assert not is_made(new, -5)


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [([KEPT] * 19 + [UNDONE], True), ([KEPT, UNDONE], False), ([KEPT, RETYPED], False)],
)
def test_edits_go_on_only_where_they_were_kept(outcomes, expected):
    assert is_made(calibrate(rows(outcomes * (100 // len(outcomes))))) == expected


def test_one_off_corrections_that_never_recur_stop_but_settled_habits_do_not():
    found = calibrate(rows([KEPT] + [UNDONE] * 19, -5, Habit.ONCE))
    assert not is_made(found, -5, Habit.ONCE)
    assert is_made(found, -5, Habit.JUST_NOW)


def test_the_latest_rows_say_the_most():
    good, bad = rows([KEPT] * 900), rows([UNDONE] * 150)
    assert is_made(calibrate(bad + good))
    assert not is_made(calibrate(good + bad))


def test_an_unconfirmed_word_is_written_only_where_such_guesses_were_right():
    def least(trials):
        return calibrate(trials).guesses[Spelling.GUESSED_ENDING]

    right, wrong = (rows([o] * 30, 4, spelling=Spelling.GUESSED_ENDING) for o in (KEPT, RETYPED))
    assert least([]) == least(wrong + right) == np.inf
    assert least(right) == LEAST_SCORE


def test_a_calibration_is_stored_whole():
    found = calibrate(rows([KEPT, UNDONE] * 5))
    again = Calibration.from_bytes(found.to_bytes())
    assert all(np.array_equal(vars(again)[name], value) for name, value in vars(found).items())
