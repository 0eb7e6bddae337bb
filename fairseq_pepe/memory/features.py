"""What speaks for and against each candidate, as numbers for the scorer to weigh."""

import json
from collections.abc import Sequence
from functools import lru_cache
from importlib import resources

import numpy as np

from fairseq_pepe.memory.candidates import Candidate
from fairseq_pepe.memory.evidence import Evidence, rates
from fairseq_pepe.memory.experience import ANYWHERE, CONTEXTS, Experience
from fairseq_pepe.memory.lessons import SOURCE_BITS, cue_bits
from fairseq_pepe.memory.rules import SHAPES, WILDCARDS
from fairseq_pepe.memory.tally import Floats, Ints, Tally, multipliers, places_among
from fairseq_pepe.memory.units import ENDS, STEMS, View, describe, hash_value
from fairseq_pepe.memory.windows import Company

Features = dict[str, Floats]
PRIOR = json.loads(resources.files(__package__).joinpath("prior.json").read_text("utf-8"))
"""The weight of each feature for a new user, as scripts/fit_prior.py wrote it."""
FEATURES = list(PRIOR)

_KINDS = {"wildcard": WILDCARDS, "ending": ENDS, "stem": STEMS}
_SHAPE_KINDS = np.array([[any(v in k for v in s) for k in _KINDS.values()] for s in SHAPES], float)
_MOST_CUES, _RECENT = 64, 6
_GRAM_WEIGHTS = multipliers(3)


def describe_candidates(
    experience: Experience,
    candidates: Sequence[Candidate],
    evidence: Evidence,
    sources: Sequence[str],
    until: Ints,
) -> Floats:
    """Return a row for each candidate, and a column for each of `FEATURES`."""
    rows = np.array([candidate.row for candidate in candidates])
    now = until[rows]
    features = {
        "bias": np.ones(len(rows)),
        **_record(experience, evidence),
        **_recency(evidence, now),
        **_form(candidates, sources),
        **_source_cues(experience, evidence, sources, rows),
        **_fluency(experience, candidates, now),
    }
    return np.array([features[name] for name in FEATURES], np.float64).T


def _logit(rate: Floats) -> Floats:
    return np.log(rate / (1 - rate))


def _record(experience: Experience, evidence: Evidence) -> Features:
    """How the rule fared, anywhere and in contexts like this one."""
    odds = _logit(rates(evidence.took, evidence.passed))
    took, passed, met = (a[:, ANYWHERE] for a in (evidence.took, evidence.passed, evidence.met))
    otherwise = np.maximum(evidence.met - evidence.took - evidence.passed, 0)
    shares = np.where(evidence.took_in < 0, 1, experience.edited_shares[evidence.took_in])
    return {
        **dict(zip(CONTEXTS, (odds - odds[:, :1]).T, strict=True)),
        "anywhere": odds[:, ANYWHERE],
        "best context": odds.max(axis=1),
        "worst context": odds.min(axis=1),
        "takes": np.log(took),
        "single take": 1.0 * (took == 1),
        "never passed": 1.0 * (passed == 0),
        "other edits": np.log1p(otherwise[:, 0] / took),
        "other edits here": np.log1p(
            otherwise[:, 1:6].sum(axis=1) / (1 + evidence.took[:, 1:6].sum(axis=1))
        ),
        "takes here": np.log1p(evidence.took[:, 1:6].sum(axis=1)),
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
    for candidate in candidates:
        units, start, end = candidate.text.units, candidate.start, candidate.end
        dropped, added = candidate.words
        rest = {word for _, word in units[:start] + units[end:]}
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


def _source_cues(
    experience: Experience, evidence: Evidence, sources: Sequence[str], rows: Ints
) -> Features:
    """Whether src has the words that went with the rule's takes, and not with its passes."""
    bits = np.full((len(sources), _MOST_CUES), -1)
    for row in set(rows.tolist()):
        found = cue_bits(sources[row])[:_MOST_CUES]
        bits[row, : len(found)] = found
    bits = bits[rows, : max((bits >= 0).sum(axis=1).max(), 1)]  # (candidate, word)

    def showing(examples: Ints) -> Ints:
        octets = experience.cues[examples[:, :, None], bits[:, None] >> 3]
        return ((octets >> (bits[:, None] & 7).astype(np.uint8)) & (examples >= 0)[:, :, None]).sum(
            axis=1
        ) * (bits >= 0)

    took, passed = showing(evidence.took_in), showing(evidence.passed_in)
    takes, passes = (
        (e >= 0).sum(axis=1, keepdims=True) for e in (evidence.took_in, evidence.passed_in)
    )
    rarity = np.log((len(experience) + 20) / (experience.cue_counts[bits] + 1))
    strength, against = took / takes * rarity, passed / np.maximum(passes, 1) * rarity
    lift = np.log((took + 0.3) / (takes + 0.6)) - np.log((passed + 0.3) / (passes + 0.6))
    best = (strength - against).argmax(axis=1)[:, None]
    # Words that every take's src had, and this one lacks.
    common = np.bitwise_and.reduce(
        experience.cues[np.where(evidence.took_in < 0, evidence.took_in[:, :1], evidence.took_in)],
        axis=1,
    )
    common = np.unpackbits(common, axis=1, count=SOURCE_BITS, bitorder="little") * (takes > 1)
    common[np.arange(len(bits))[:, None], bits] = 0
    missing = (
        common * np.log((len(experience) + 20) / (experience.cue_counts + 1)).astype(np.float32)
    ).max(axis=1)
    return {
        "cue": strength.max(axis=1) / 2,
        "cue of takes alone": (strength - against).max(axis=1) / 2,
        "cue of passes alone": (against - strength).max(axis=1) / 2,
        "cue's lift": np.take_along_axis(lift * (passes > 0) * (took > 0), best, 1)[:, 0],
        "like the takes": np.log1p((strength * (bits >= 0)).sum(axis=1)),
        "like the passes": np.log1p((against * (bits >= 0)).sum(axis=1)),
        "missing cue": missing / 2,
    }


def _fluency(experience: Experience, candidates: Sequence[Candidate], now: Ints) -> Features:
    """Whether the user has written the new words beside these neighbours, or the old ones."""
    stretches = []
    for candidate in candidates:
        start, after = max(candidate.start - 2, 0), candidate.end + 2 - len(candidate.text.units)
        for units in (candidate.units, candidate.text.units):
            stretch = units[start : after if after < 0 else None]
            stretches.append([_word_hash(word) for _, word in stretch])
    lengths = np.array([len(stretch) for stretch in stretches])
    owners = np.repeat(np.arange(len(stretches)), lengths)
    wanted = _grams(np.array([word for stretch in stretches for word in stretch], np.uint64))
    written = _grams(experience.written.astype(np.uint64))
    found = places_among(written, wanted)
    sources = experience.sources[experience.written_rows[found % written.shape[1]]]
    one, two, three = Tally(written.ravel()[found], sources).count(wanted, now[owners // 2])
    rate = (one + 0.5) / (np.searchsorted(experience.written_rows, now)[owners // 2] + 100)
    pair_rate = (two + 4 * rate) / (np.roll(one, 1) + 4)
    full_rate = (three + 2 * pair_rate) / (np.roll(two, 1) + 2)
    counted = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners] >= 2

    def both(values: Floats) -> Floats:
        return np.bincount(owners, values * counted).reshape(-1, 2).T

    fit, words = both(np.log(full_rate / rate)), both(np.log(rate))
    strange, unseen, novel = both(two == 0), both(one == 0), both(three == 0)
    return {
        "fit": np.tanh((fit[0] - fit[1]) / 8) * 2,
        "commoner words": np.tanh((words[0] - words[1]) / 12) * 2,
        "new pairs": np.minimum(strange[0], 3),
        "old pairs unseen": np.minimum(strange[1], 3),
        "new triples": np.clip(novel[0] - novel[1], -3, 3) / 2,
        "unseen words": np.clip(unseen[0] - unseen[1], -1, 1),
    }


@lru_cache(maxsize=1 << 16)
def _word_hash(word: str) -> int:
    return hash_value(describe("", word)[0][View.WORD])


def _grams(words: Ints) -> Ints:
    """Key the last one, two and three words at each place."""
    return np.cumsum([np.roll(words, n) * weight for n, weight in enumerate(_GRAM_WEIGHTS)], axis=0)
