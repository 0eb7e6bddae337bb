"""Which rules match some texts, and how often the user took each and passed it up."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from fairseq_pepe.rules.counting.chances import IN_A_ROW, Chances, worth_counting
from fairseq_pepe.rules.counting.experience import (
    ANYWHERE,
    CONTEXTS,
    LEFT,
    RIGHT,
    Experience,
    Sites,
    beside,
)
from fairseq_pepe.rules.counting.tally import (
    Flags,
    Floats,
    Ints,
    Sieve,
    Tally,
    join,
    multipliers,
    pack,
    places_among,
)
from fairseq_pepe.rules.extracting.windows import Company
from fairseq_pepe.rules.rule import LONGEST, SHAPES

_SAMPLED_TAKES, _SAMPLED_PASSES = 8, 24
_LEAST_SHARE = 0.5
"""How far a rule's share of all its chances may lie below its rate, which ignores other edits."""
_HABIT_SHARE = 0.75
# The takes that make a habit in each context. The vaguer contexts hold none.
_HABITS = {"anywhere": 1, "left": IN_A_ROW, "right": IN_A_ROW, "inside": IN_A_ROW}
_LEAST_HABIT = np.array([_HABITS.get(name, np.inf) for name in CONTEXTS])
_RULE_WEIGHT, _COMPANY_WEIGHT = multipliers(40)[-2:]
_COMPANIES = np.array([*Company, Company.LEANS_LEFT, Company.LEANS_RIGHT], np.uint64)
_COMPANY_CONTEXTS = np.array([ANYWHERE] * len(Company) + [LEFT, RIGHT])
_COMPANY_KEYS = _COMPANIES * _COMPANY_WEIGHT
_CHANCES_AT_ONCE = 3000
"""So few that their contexts stay in the processor's cache."""
_SMOOTHING = 1.5
_PARENTS = {"both": ("left", "right"), "two left": ("left",), "two right": ("right",)}


@dataclass(frozen=True)
class Evidence:
    """A row for each match of a rule. Counts are of sources."""

    shape: Ints
    place: Ints
    take: Ints
    """One take of the rule"""
    took: Ints
    """(match, context)"""
    passed: Ints
    """(match, context): the user left the match as it was"""
    met: Ints
    """(match, context): the user took it, passed it up or wrote something else"""
    rates: Floats
    """(match, context): the smoothed share of takes among takes and passes"""
    reversed: Ints
    streak: Ints
    """Takes since it was last passed up or reversed"""
    retired: Flags
    company: Ints
    """(match, kind of Company): takes in that company"""
    stands_alone: Flags
    """(match, side): it was taken beside this neighbour, and the neighbour stayed"""
    took_in: Ints
    """(match, some): the last sources in which it was taken, or -1"""
    passed_in: Ints

    def only(self, rows: Ints | Flags) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def _rates(took: Ints, passed: Ints) -> Floats:
    """Smooth each context's share of takes towards that of the wider contexts around it."""
    seen = took + passed + _SMOOTHING
    anywhere = (took[:, :1] + 0.1) / seen[:, :1]
    smoothed = (took + _SMOOTHING * anywhere) / seen
    smoothed[:, ANYWHERE] = anywhere[:, 0]
    names = list(CONTEXTS)
    for name, parents in _PARENTS.items():
        wider = sum(smoothed[:, names.index(parent)] for parent in parents) / len(parents)
        column = names.index(name)
        smoothed[:, column] = (took[:, column] + _SMOOTHING * wider) / seen[:, column]
    return smoothed


def gather(
    experience: Experience, sites: Sites, until: Ints, least_rate: float, *, literal: bool
) -> Evidence | None:
    """Find the matches that reach `least_rate` in some context.

    Each text is judged by the sources before its own number in `until`. With `literal`, all
    literal rules are tried, and no others.
    """
    patterns = sites.all_patterns(LONGEST if literal else len(SHAPES))  # Literal shapes come first.
    takes, chances = worth_counting(experience, patterns, 0 if literal else int(until.min()))
    found = places_among(patterns, experience.take_patterns[takes])
    if not len(found):
        return None
    shapes, places = np.divmod(found, patterns.shape[1])
    contexts = sites.contexts(shapes, places).T.copy()
    counts = _Counts(experience, takes, chances, contexts)
    matches, examples = counts.promising(contexts, int(until.min()), least_rate)
    now, keys = until[sites.rows[places[matches]], None], contexts[matches]
    rule_keys = keys + counts.rules[examples, None]
    took = counts.took.count(rule_keys, now)
    passed = counts.chances(counts.passed, keys, examples, now)
    inverses = experience.takes["inverse"][takes[examples], None]
    refused = np.maximum(counts.passed.latest(keys[:, :1], now), counts.made.latest(inverses, now))
    streak = counts.took.count(rule_keys[:, :1], now, refused[:, 0] + 1)[:, 0]
    rates = _rates(took, passed)
    likely = (rates.max(axis=1) >= least_rate) | (streak >= IN_A_ROW)
    rows = np.flatnonzero(likely & (took[:, ANYWHERE] > 0))
    if not len(rows):
        return None
    matches, examples, now, keys, rule_keys = (
        array[rows] for array in (matches, examples, now, keys, rule_keys)
    )
    took, passed, inverses, streak = took[rows], passed[rows], inverses[rows], streak[rows]
    since = counts.took.latest(rule_keys, now)[:, :, 0] + 1
    met = counts.chances(counts.met, keys, examples, now)
    against = counts.chances(counts.met, keys, examples, now, since)
    was_habit = (took >= _HABIT_SHARE * (met - against)) & (took >= _LEAST_HABIT)
    against[:, :1] += counts.made.count(inverses, now, since[:, :1])
    company = counts.company.count(rule_keys[:, _COMPANY_CONTEXTS] + _COMPANY_KEYS, now)
    return Evidence(
        shapes[matches],
        places[matches],
        takes[examples],
        took,
        passed,
        met,
        rates[rows],
        counts.made.count(inverses, now)[:, 0],
        streak,
        np.asarray((was_habit & (against >= IN_A_ROW)).any(axis=1)),
        company[:, : len(Company)],
        took[:, [LEFT, RIGHT]] > company[:, len(Company) :],
        counts.took.latest(rule_keys[:, 0], now[:, 0], _SAMPLED_TAKES),
        counts.passed.latest(keys[:, 0], now[:, 0], _SAMPLED_PASSES),
    )


def _tallies(experience: Experience, chances: Chances, wanted: Ints) -> tuple[Tally, Tally]:
    """Count the chances in the wanted contexts, and the passes among them."""
    sites, sieve = experience.sites, Sieve(wanted)
    sources = experience.sources[sites.rows[chances.places]]
    met, passed = [], []
    for start in range(0, max(len(sources), 1), _CHANCES_AT_ONCE):
        part = slice(start, start + _CHANCES_AT_ONCE)
        contexts = sites.contexts(chances.shapes[part], chances.places[part])
        needed = sieve.places(contexts)
        met.append(pack(contexts, sources[part]).take(needed))
        passed.append(met[-1].compress(np.tile(chances.stayed[part], len(CONTEXTS)).take(needed)))
    return Tally.of(np.concatenate(met)), Tally.of(np.concatenate(passed))


class _Counts:
    """Tallies of just the takes and chances that bear on some matches."""

    def __init__(self, experience: Experience, takes: Ints, chances: Chances, wanted: Ints) -> None:
        records = experience.takes[takes]
        self._contexts = experience.sites.contexts(
            records["shape"], experience.take_places[takes]
        ).T.copy()
        self._sources = experience.sources[experience.take_rows[takes]]
        self.rules = records["rule"] * _RULE_WEIGHT
        self._rule_keys = self._contexts + self.rules[:, None]
        self._shared = places_among(self._contexts, wanted)
        rows, columns = np.divmod(self._shared, len(CONTEXTS))
        self.took = Tally(self._rule_keys[rows, columns], self._sources[rows])
        rows, kinds = np.nonzero(records["company"][:, None] & _COMPANIES)
        self.company = Tally(
            self._rule_keys[rows, _COMPANY_CONTEXTS[kinds]] + _COMPANY_KEYS[kinds],
            self._sources[rows],
        )
        undoing = places_among(experience.takes["rule"], records["inverse"])
        self.made = Tally(
            experience.takes["rule"][undoing], experience.sources[experience.take_rows[undoing]]
        )
        own_patterns = experience.take_patterns[takes]
        self._moot = np.where(
            records["before"],
            beside(own_patterns, LEFT, records["before"]),
            beside(own_patterns, RIGHT, records["after"]),
        )
        wanted = np.concatenate([wanted.ravel(), self._moot])
        self.met, self.passed = _tallies(experience, chances, wanted)

    def promising(self, contexts: Ints, earliest: int, least_rate: float) -> tuple[Ints, Ints]:
        """Pair each match with a take of each rule that ever did well in a context of theirs."""
        takes, columns = np.divmod(self._shared, len(CONTEXTS))
        rule_keys, keys = self._rule_keys[takes, columns], self._contexts[takes, columns]
        then = np.maximum(self._sources[takes] + 1, earliest)
        # A rule's takes mostly ask the same question, and sorted questions are answered sooner.
        _, asked = np.unique(pack(rule_keys, then), return_index=True)
        takes, rule_keys, keys, then = takes[asked], rule_keys[asked], keys[asked], then[asked]
        took, last_pass = self.took.count(rule_keys, then), self.passed.latest(keys, then)[:, 0]
        likely = np.flatnonzero(
            (took >= least_rate * _LEAST_SHARE * self.met.count(keys, then))
            | (self.took.count(rule_keys, then, last_pass + 1) >= IN_A_ROW)
        )
        likely = likely[np.argsort(asked[likely])]
        likely = likely[np.unique(rule_keys[likely], return_index=True)[1]]
        cells, groups = join(contexts.ravel(), keys[likely])
        matches, takes = cells // len(CONTEXTS), takes[likely][groups]
        _, first = np.unique(matches.astype(np.uint64) + self.rules[takes], return_index=True)
        return matches[first], takes[first]

    def chances(
        self, tally: Tally, keys: Ints, takes: Ints, until: Ints, since: Ints | None = None
    ) -> Ints:
        """Count in each context, less the matches where the rule's result was there already."""
        since = np.zeros_like(until) if since is None else since
        counts = tally.count(keys, until, since)
        counts[:, :1] -= self.passed.count(self._moot[takes, None], until, since[:, :1])
        return np.minimum(counts, counts[:, :1])
