"""What speaks for and against each candidate, as numbers for the scorer to weigh."""

import json
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from importlib import resources

import numpy as np
from rapidfuzz.distance import Indel

from fairseq_pepe.rules.counting.arrays import Floats, Ints
from fairseq_pepe.rules.counting.contexts import ANYWHERE, CONTEXTS
from fairseq_pepe.rules.counting.evidence import Evidence
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.extracting.windows import Company
from fairseq_pepe.rules.rule import SHAPES, WILDCARDS
from fairseq_pepe.rules.scoring.candidates import Candidate
from fairseq_pepe.rules.scoring.cues import weigh_cues
from fairseq_pepe.rules.scoring.fluency import weigh_fluency
from fairseq_pepe.rules.scoring.rivals import weigh_rivals
from fairseq_pepe.rules.units import ENDS, PADDING, STEMS

Features = dict[str, Floats]
PRIOR = json.loads(resources.files(__package__).joinpath("prior.json").read_text("utf-8"))
"""The weight of each feature for a new user, as scripts/fit_prior.py wrote it."""
FEATURES = list(PRIOR)

_KINDS = {"wildcard": WILDCARDS, "ending": ENDS, "stem": STEMS}
_SHAPE_KINDS = np.array([[any(v in k for v in s) for k in _KINDS.values()] for s in SHAPES], float)
_TELLING = [
    (name, list(CONTEXTS).index(name))
    for name in ("left", "right", "both", "right class", "inside", "inside short ending")
]
"""The contexts whose counts say something beyond their rates."""
_ALIKE = [(name, list(CONTEXTS).index(name)) for name in ("inside ending", "inside short ending")]
"""The contexts in which a rule for an ending met words that end more alike still."""
MIXED = "mixed record"
"""The rule was often not taken, and no neighbouring word shows that it would be here."""
_MIXED_SHARE, _CLEAR_LEAD = 0.62, 2
_WORDS_BESIDE = [list(CONTEXTS).index(name) for name in ("left", "right", "both", "inside")]
_RECENT = 6
_NEARBY = slice(1, 6)
"""The contexts that name neighbouring words."""


def describe_candidates(
    experience: Experience,
    candidates: Sequence[Candidate],
    evidence: Evidence,
    sources: Sequence[str],
    until: Ints,
) -> Features:
    """Return each feature's value for each candidate."""
    rows = np.array([candidate.row for candidate in candidates])
    now = until[rows]
    return {
        "bias": np.ones(len(rows)),
        "rows": np.log1p(now) / 3,
        **_record(experience, evidence),
        **_recency(evidence, now),
        **_form(candidates, sources),
        **_surface(candidates),
        **weigh_rivals(candidates, evidence.rates.max(axis=1)),
        **weigh_cues(experience, evidence, sources, rows),
        **weigh_fluency(experience, candidates, now),
    }


def describe_kinds(kinds: type[IntEnum], values: Ints) -> Features:
    names = (f"{kinds.__name__} {kind.name}".lower() for kind in kinds)
    return dict(zip(names, np.eye(len(kinds))[:, values], strict=True))


def _logit(rate: Floats) -> Floats:
    return np.log(rate / (1 - rate))


def _record(experience: Experience, evidence: Evidence) -> Features:
    """How the rule fared, anywhere and in contexts like this one."""
    odds = _logit(evidence.rates)
    took, passed = evidence.took[:, ANYWHERE], evidence.passed[:, ANYWHERE]
    otherwise = np.maximum(evidence.met - evidence.took - evidence.passed, 0)
    missed = np.maximum(evidence.met - evidence.took, 0)
    lead = (evidence.took - 2 * missed)[:, _WORDS_BESIDE].max(axis=1)
    is_ending = _SHAPE_KINDS[evidence.shape, list(_KINDS).index("ending")]
    shares = np.where(evidence.took_in < 0, 1, experience.edited_shares(evidence.took_in))
    return {
        **dict(zip(CONTEXTS, (odds - odds[:, :1]).T, strict=True)),
        "anywhere": odds[:, ANYWHERE],
        "best context": odds.max(axis=1),
        "worst context": odds.min(axis=1),
        "takes": np.log(took),
        "passes": np.log1p(passed) / 2,
        **{f"takes, {name}": np.log1p(evidence.took[:, column]) for name, column in _TELLING},
        **{f"misses, {name}": np.log1p(missed[:, column]) / 2 for name, column in _TELLING},
        **{f"ending's takes, {n}": is_ending * np.log1p(evidence.took[:, c]) for n, c in _ALIKE},
        **{f"ending's misses, {n}": is_ending * np.log1p(missed[:, c]) for n, c in _ALIKE},
        MIXED: 1.0 * ((took <= _MIXED_SHARE * (took + missed[:, ANYWHERE])) & (lead < _CLEAR_LEAD)),
        "single take": 1.0 * (took == 1),
        "never passed": 1.0 * (passed == 0),
        "other edits": np.log1p(otherwise[:, 0] / took),
        "other edits here": np.log1p(
            otherwise[:, _NEARBY].sum(axis=1) / (1 + evidence.took[:, _NEARBY].sum(axis=1))
        ),
        "takes here": np.log1p(evidence.took[:, _NEARBY].sum(axis=1)),
        "reversals": np.log1p(evidence.reversed / took),
        "lightest example": shares.min(axis=1),
        **{
            str(kind.name).lower().replace("_", " "): counts / took
            for kind, counts in zip(Company, evidence.company.T, strict=True)
        },
        **dict(zip(_KINDS, _SHAPE_KINDS[evidence.shape].T, strict=True)),
    }


def _recency(evidence: Evidence, now: Ints) -> Features:
    """Whether the takes are recent, and whether they came from one stretch of text alone."""
    took, passed = evidence.took_in, evidence.passed_in
    cut = np.sort(np.hstack([took, passed]), axis=1)[:, -_RECENT, None].clip(min=0)
    recent_takes, recent_passes = ((sources >= cut).sum(axis=1) for sources in (took, passed))
    first = np.where(took < 0, took[:, :1], took).min(axis=1)
    return {
        "lately": np.log((recent_takes + 0.5) / (recent_passes + 0.5)),
        "passed last": 1.0 * (passed[:, 0] > took[:, 0]),
        "age": np.log(now - took[:, 0]) / 3,
        "spread": np.log1p(took[:, 0] - first) / 3,
        "streak": np.log1p(evidence.streak),
    }


def _form(candidates: Sequence[Candidate], sources: Sequence[str]) -> Features:
    """What kind of edit it is, and whether its words stand in src or elsewhere in mt."""
    names = (
        *("adds", "drops", "size", "marks only", "letters dropped", "agreeing rules"),
        *("weakest rule", "adds from src", "drops from src", "adds a repeat", "drops a repeat"),
    )
    table = []
    uses: dict[int, Counter[str]] = {}
    for candidate in candidates:
        units, start, end = candidate.text.units, candidate.start, candidate.end
        dropped, added = candidate.words
        if candidate.row not in uses:
            uses[candidate.row] = Counter(word for _, word in units)
        inside = [word for _, word in units[start:end]]
        rest = {word for word in added | dropped if uses[candidate.row][word] > inside.count(word)}
        src = sources[candidate.row]
        gained, lost = ([word for word in words if word.isalpha()] for words in (added, dropped))
        others = [rate for _, rate in candidate.others]
        table.append(
            (
                bool(added and not dropped),
                bool(dropped and not added),
                min(len(added) + len(dropped), 6) / 4,
                not (gained or lost),
                min(len("".join(lost).encode()), 12) / 6,
                min(len(others), 2),
                min(others, default=0),
                any(len(word) > 2 and word in src for word in gained),
                any(len(word) > 2 and word in src for word in lost),
                not rest.isdisjoint(gained),
                not rest.isdisjoint(lost),
            )
        )
    return dict(zip(names, np.array(table, float).T, strict=True))


def _surface(candidates: Sequence[Candidate]) -> Features:
    """How much of the letters it changes, and where in how long a text."""
    names = ("case only", "spaces only", "likeness", "span", "length", "at the start", "at the end")
    table = []
    for candidate in candidates:
        old, new = candidate.text.text[slice(*candidate.span)], candidate.new
        size = len(candidate.text.units)
        table.append(
            (
                old.casefold() == new.casefold(),
                "".join(old.split()) == "".join(new.split()),
                Indel.normalized_similarity(old, new),
                (candidate.end - candidate.start) / 3,
                np.log(size) / 2,
                candidate.start <= PADDING,
                candidate.end >= size - PADDING - 1,
            )
        )
    return dict(zip(names, np.array(table, float).T, strict=True))
