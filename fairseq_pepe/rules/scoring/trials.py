"""Judging candidates, and trying that judgement on post-edits that it has not yet seen.

A *trial* edits a stored row as if only the rows before it were known, and looks at its post-edit:

    mt            Das Handy ist da.
    candidate     Das Telefon ist da.
    pe            Das Telefon ist hier.      kept
    or            Das Smartphone ist da.     retyped: no further from pe, but typed twice
    or            Das Handy ist hier.        undone
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from fairseq_pepe.rules.counting.arrays import Flags, Floats, Ints
from fairseq_pepe.rules.counting.contexts import ANYWHERE
from fairseq_pepe.rules.counting.evidence import Evidence
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.extracting.lessons import read_post_edit
from fairseq_pepe.rules.rule import SHAPES
from fairseq_pepe.rules.scoring.candidates import Candidate, find_candidates
from fairseq_pepe.rules.scoring.capitals import with_fitting_capitals
from fairseq_pepe.rules.scoring.features import FEATURES, describe_candidates, describe_kinds
from fairseq_pepe.rules.scoring.habits import Habit, habit, leaning, objection
from fairseq_pepe.rules.spelling import NO_WORD, Speller, Spelling
from fairseq_pepe.rules.units import Unit, read_text
from fairseq_pepe.text.segments import Segment, Triplet

_LEAST_RATE = 0.3
"""A rule whose rate is lower in every context is not worth scoring."""
_LEAST_RATE_TO_MEND = 0.5
TRIAL = np.dtype(
    [("features", "<f2", len(FEATURES)), ("habit", "u1"), ("spelling", "u1"), ("outcome", "u1")]
)
Trials = NDArray[np.void]


class Outcome(IntEnum):
    KEPT, RETYPED, UNDONE = range(3)


@dataclass(frozen=True)
class Cases:
    """Candidates, with all that is known for and against each."""

    candidates: list[Candidate]
    evidence: Evidence
    features: Floats
    """(candidate, each of `FEATURES`)"""
    habits: Ints
    spellings: Ints
    objections: list[str]
    """Why each must not be made, however it scores. Most are blank."""
    halves: Flags
    """Whether each is likely to be half of an edit."""


def build_cases(experience: Experience, segments: Sequence[Segment], until: Ints) -> Cases | None:
    """Judge each segment by the sources before its number in `until`."""
    found = find_candidates(experience, [read_text(s.mt) for s in segments], until, _LEAST_RATE)
    if found is None:
        return None
    candidates, evidence = found
    candidates = with_fitting_capitals(candidates, evidence.took[:, ANYWHERE])
    spellers = [
        Speller(segment, partial(experience.has_written, until=now))
        for segment, now in zip(segments, until.tolist(), strict=True)
    ]
    may_mend = evidence.rates.max(axis=1) >= _LEAST_RATE_TO_MEND
    habits, spellings = np.zeros((2, len(candidates)), int)
    objections = []
    for number, candidate in enumerate(candidates):
        why = objection(experience, candidate, evidence, number, segments[candidate.row].src)
        why = why or experience.objection(evidence.took_in[number])
        if not why:
            candidates[number], spellings[number] = candidate.respelled(
                spellers[candidate.row], SHAPES[evidence.shape[number]], mend=may_mend[number]
            )
        habits[number] = habit(candidate, evidence, number, until[candidate.row])
        objections.append(NO_WORD if spellings[number] == Spelling.UNREAL else why)
    features = describe_candidates(
        experience, candidates, evidence, [s.src for s in segments], until
    )
    features |= describe_kinds(Habit, habits) | describe_kinds(Spelling, spellings)
    table = np.array([features[name] for name in FEATURES], np.float64).T
    return Cases(candidates, evidence, table, habits, spellings, objections, leaning(evidence))


def run_trials(experience: Experience, triplets: Sequence[Triplet], until: Ints) -> list[bytes]:
    """Return each triplet's trials, packed."""
    packed = [b""] * len(triplets)
    cases = build_cases(experience, triplets, until)
    if cases is None:
        return packed
    trials = np.zeros(len(cases.candidates), TRIAL)
    trials["features"], trials["habit"] = cases.features, cases.habits
    trials["spelling"] = cases.spellings
    for number, candidate in enumerate(cases.candidates):
        if not (cases.objections[number] or cases.halves[number] or cases.evidence.retired[number]):
            pe = read_post_edit(triplets[candidate.row]).units
            trials["outcome"][number] = outcome(candidate.text.units, candidate.units, pe)
            packed[candidate.row] += trials[number].tobytes()
    return packed


def outcome(mt: Sequence[Unit], edited: Sequence[Unit], pe: Sequence[Unit]) -> Outcome:
    """An edit was kept if it lies on a shortest way from mt to pe.

    Spaces count only for an edit of spaces alone, since editors are least consistent in those.
    """
    words = [[word for _, word in units] for units in (mt, edited, pe)]
    before, after, wanted = (mt, edited, pe) if words[0] == words[1] else words
    saved = Levenshtein.distance(before, wanted) - Levenshtein.distance(after, wanted)
    if saved == Levenshtein.distance(before, after):
        return Outcome.KEPT
    return Outcome.UNDONE if saved < 0 else Outcome.RETYPED
