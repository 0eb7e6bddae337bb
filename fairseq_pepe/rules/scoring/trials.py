"""Judging candidates, and trying that judgement on post-edits that it has not yet seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from fairseq_pepe.rules.counting.evidence import Evidence
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.tally import Floats, Ints
from fairseq_pepe.rules.scoring.candidates import Candidate, find_candidates
from fairseq_pepe.rules.scoring.features import FEATURES, describe_candidates
from fairseq_pepe.rules.scoring.habits import habit, objection
from fairseq_pepe.rules.units import read_text
from fairseq_pepe.text.segments import Segment, Triplet

_LEAST_RATE = 0.3
"""A rule whose rate is lower in every context is not worth scoring."""
TRIAL = np.dtype([("features", "<f2", len(FEATURES)), ("habit", "u1"), ("gain", "i1")])
"""A candidate for a stored row, and the units that it would have saved the user."""
_MOST_GAIN = 100
Trials = NDArray[np.void]


@dataclass(frozen=True)
class Cases:
    """Candidates, with all that is known for and against each."""

    candidates: list[Candidate]
    evidence: Evidence
    features: Floats
    habits: Ints
    objections: list[str]


def build_cases(experience: Experience, segments: Sequence[Segment], until: Ints) -> Cases | None:
    """Judge each segment by the sources before its number in `until`."""
    found = find_candidates(experience, [read_text(s.mt) for s in segments], until, _LEAST_RATE)
    if found is None:
        return None
    candidates, evidence = found
    table = describe_candidates(experience, candidates, evidence, [s.src for s in segments], until)
    habits, objections = [], []
    for row, candidate in enumerate(candidates):
        habits.append(habit(candidate, evidence, row, until[candidate.row]))
        objections.append(
            objection(experience, candidate, evidence, row, segments[candidate.row].src)
            or experience.objection(evidence.took_in[row])
        )
    return Cases(candidates, evidence, table, np.array(habits), objections)


def run_trials(experience: Experience, triplets: Sequence[Triplet], until: Ints) -> list[bytes]:
    """Return each triplet's trials, packed."""
    packed = [b""] * len(triplets)
    cases = build_cases(experience, triplets, until)
    if cases is None:
        return packed
    trials = np.zeros(len(cases.candidates), TRIAL)
    trials["features"], trials["habit"] = cases.features, cases.habits
    before: dict[int, int] = {}
    for number in np.argsort([candidate.row for candidate in cases.candidates], kind="stable"):
        if not (cases.objections[number] or cases.evidence.retired[number]):
            candidate = cases.candidates[number]
            row, pe = candidate.row, read_text(triplets[candidate.row].pe).units
            if row not in before:
                before[row] = Levenshtein.distance(candidate.text.units, pe)
            gain = before[row] - Levenshtein.distance(candidate.units, pe)
            trials["gain"][number] = max(min(gain, _MOST_GAIN), -_MOST_GAIN)
            packed[row] += trials[number].tobytes()
    return packed
