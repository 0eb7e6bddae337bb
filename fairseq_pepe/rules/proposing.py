"""From scored candidates to proposals: sure, unsure or vetoed, and the most useful first."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairseq_pepe.rules.counting.contexts import ANYWHERE
from fairseq_pepe.rules.counting.evidence import Evidence
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.extracting.lessons import MOST_UNITS
from fairseq_pepe.rules.pairs import join_pairs
from fairseq_pepe.rules.scoring.calibration import LEAST_CONFIDENCE, LEAST_SCORE, Calibration
from fairseq_pepe.rules.scoring.candidates import Candidate, find_candidates
from fairseq_pepe.rules.scoring.glances import glance_scores
from fairseq_pepe.rules.scoring.trials import build_cases
from fairseq_pepe.rules.spelling import NO_WORD
from fairseq_pepe.rules.units import read_text
from fairseq_pepe.text.proposals import LEAST_SUGGESTED, Proposal, Record, Status
from fairseq_pepe.text.segments import Segment

OWN, TEAM = "memory", "team"
"""The origins of a user's rules and of the team's."""
_LEAST_HALF_SCORE = -0.5
"""A mark this unsure may still go along with a sure partner."""
_UNSURE = f"its confidence here is below {LEAST_CONFIDENCE}"
_RETIRED = "it was undone or passed up the last three times"
_HALF = "a neighbouring word changed with it before, and its form here is not known"
_TOO_LONG = f"rules apply to segments of up to {MOST_UNITS:,} words and marks"
_UNITS_AT_ONCE = 30_000
_MOST_EXAMPLES = 3
_RAREST, _MOST_RARE_RULES = 0.02, 3


def propose(
    experience: Experience,
    calibration: Calibration,
    segments: Sequence[Segment],
    *,
    origin: str,
    blocked: Collection[str],
    explain: bool,
) -> list[list[Proposal]]:
    """Return each segment's proposals, the most useful first. They may overlap.

    With `explain`, rules that are too unsure even to be suggested are among them.
    """
    too_long = Proposal((), -math.inf, origin).vetoed(_TOO_LONG)
    found: dict[Segment, list[Proposal]] = {}
    for batch in _batches(segments):
        proposals = _propose(experience, calibration, batch, origin, blocked, explain)
        found.update(zip(batch, proposals, strict=True))
    return [found.get(segment, [too_long]) for segment in segments]


def _batches(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    """Leave out what is too long for rules, and bound the arrays that the rest needs."""
    batch: list[Segment] = []
    units = 0
    for segment in segments:
        if (size := len(read_text(segment.mt).units)) <= MOST_UNITS:
            batch.append(segment)
            units += size
        if units >= _UNITS_AT_ONCE:
            yield batch
            batch, units = [], 0
    if batch:
        yield batch


def _propose(
    experience: Experience,
    calibration: Calibration,
    segments: Sequence[Segment],
    origin: str,
    blocked: Collection[str],
    explain: bool,
) -> list[list[Proposal]]:
    until = np.full(len(segments), len(experience))
    found: list[list[Proposal]] = [[] for _ in segments]
    likely: list[list[Proposal]] = [[] for _ in segments]
    if cases := build_cases(experience, segments, until):
        scores = calibration.scores(cases.features, cases.habits)
        glances = glance_scores(cases, calibration, scores, len(experience)).tolist()
        turns = calibration.turns(cases.features).tolist()
        for number, score in enumerate(scores.tolist()):
            candidate = cases.candidates[number]
            rules = [candidate.rule, *(rule for rule, _ in candidate.others)]
            is_blocked = bool(blocked) and any(rule.name in blocked for rule in rules)
            is_retired = bool(cases.evidence.retired[number])
            is_likely = glances[number] >= LEAST_SUGGESTED
            if explain or is_blocked or is_retired or is_likely or score >= _LEAST_HALF_SCORE:
                proposal = _proposal(experience, candidate, cases.evidence, number, score, origin)
                if is_blocked:
                    proposal = replace(proposal.vetoed("it is blocked"), is_blocked=True)
                elif is_retired:
                    proposal = proposal.vetoed(_RETIRED)
                elif objection := cases.objections[number]:
                    proposal = proposal.vetoed(objection)
                elif score < calibration.guesses[cases.spellings[number]]:
                    proposal = proposal.vetoed(NO_WORD)
                elif cases.halves[number]:
                    proposal = replace(proposal.vetoed(_HALF), is_half=score >= LEAST_SCORE)
                if is_likely and proposal.is_sure:
                    likely[candidate.row].append(replace(proposal, score=glances[number]))
                if score < _LEAST_HALF_SCORE:
                    proposal = proposal.doubted(_UNSURE)
                binds = is_blocked or (is_retired and origin != TEAM)
                found[candidate.row].append(
                    replace(proposal, binds_others=binds, is_turn=turns[number])
                )
    ranked = [
        _with_likely(segment.mt, _ranked(segment.mt, own), others)
        for segment, own, others in zip(segments, found, likely, strict=True)
    ]
    if explain:
        scored = {(c.row, c.edited) for c in cases.candidates} if cases else set()
        for row, proposal in _rare(experience, segments, scored, origin):
            ranked[row].append(proposal)
    return ranked


def _ranked(mt: str, proposals: list[Proposal]) -> list[Proposal]:
    def worth(proposal: Proposal) -> float:
        """A rule that does more comes before a part of itself."""
        changed = sum(e.end - e.start + len(e.text) for e in proposal.edits)
        return (2 * proposal.confidence - 1) * changed**0.5

    if not proposals:
        return []
    return [
        p if p.score >= LEAST_SCORE else p.doubted(_UNSURE)
        for p in sorted(join_pairs(mt, proposals, LEAST_SCORE), key=worth, reverse=True)
    ]


def _with_likely(mt: str, ranked: list[Proposal], likely: list[Proposal]) -> list[Proposal]:
    """Put in those that may be suggested, whole. Of the other unsure ones, none may be."""
    sure = {p.edits for p in ranked if p.is_sure}
    whole = join_pairs(mt, likely, LEAST_SUGGESTED) if likely else []
    unsure = {p.edits: p.doubted(_UNSURE) for p in whole if p.is_sure and p.edits not in sure}
    return [
        *(p for p in ranked if p.status is not Status.UNSURE),
        *unsure.values(),
        *(
            replace(p, score=-math.inf)
            for p in ranked
            if p.status is Status.UNSURE and p.edits not in unsure
        ),
    ]


def _rare(
    experience: Experience, segments: Sequence[Segment], scored: set[tuple[int, str]], origin: str
) -> Iterator[tuple[int, Proposal]]:
    """Yield for each segment the latest few literal rules too seldom taken to be scored."""
    until = np.full(len(segments), len(experience))
    texts = [read_text(segment.mt) for segment in segments]
    found = find_candidates(experience, texts, until, _RAREST, literal=True)
    if found is None:
        return
    candidates, evidence = found
    shown: Counter[int] = Counter()
    for number in np.argsort(-evidence.took_in[:, 0], kind="stable").tolist():
        candidate = candidates[number]
        is_new = (candidate.row, candidate.edited) not in scored
        if is_new and shown[candidate.row] < _MOST_RARE_RULES:
            shown[candidate.row] += 1
            why = _RETIRED if evidence.retired[number] else "it is passed up far more than taken"
            proposal = _proposal(experience, candidate, evidence, number, -math.inf, origin)
            yield candidate.row, proposal.vetoed(why)


def _proposal(
    experience: Experience,
    candidate: Candidate,
    evidence: Evidence,
    number: int,
    score: float,
    origin: str,
) -> Proposal:
    rule = candidate.rule
    taken = int(evidence.took[number, ANYWHERE])
    chances = max(int(evidence.met[number, ANYWHERE]), taken)
    if evidence.retired[number]:
        passes = evidence.passed_in[number, :_MOST_EXAMPLES].tolist()
        examples = experience.shown(
            experience.ids([row for row in passes if row > evidence.took_in[number, 0]])
        )
    else:
        sources = evidence.took_in[number, :_MOST_EXAMPLES].tolist()
        examples = experience.shown(experience.examples(int(evidence.take[number]), sources))
    return Proposal(
        candidate.edits(),
        score,
        origin,
        reason=f"rule {rule.name} [{rule}], taken {taken} of {chances} times",
        examples=examples,
        may_change_numbers=origin == OWN and _rewords_a_number(candidate),
        record=Record(rule.name, taken, chances),
    )


def _rewords_a_number(candidate: Candidate) -> bool:
    """Say whether words make up for the digits, as in "1.5 billion" to "15억"."""
    changed = set.union(*candidate.words)
    return any(map(str.isdecimal, changed)) and any(map(str.isalpha, changed))
