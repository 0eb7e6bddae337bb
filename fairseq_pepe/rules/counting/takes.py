"""The uses of rules in past rows. Each take has a number, in the order of their places."""

import json
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fairseq_pepe.rules.counting.arrays import Column, Ints, ranges
from fairseq_pepe.rules.counting.rows import Rows, split_ranks
from fairseq_pepe.rules.counting.sites import Sites
from fairseq_pepe.rules.counting.tally import Tally
from fairseq_pepe.rules.extracting.lessons import TAKE_FIELDS, Lesson
from fairseq_pepe.rules.rule import Rule

_PACKED = np.dtype([(name, "<u4") for name in TAKE_FIELDS])


class Takes:
    def __init__(self, sites: Sites, rows: Rows) -> None:
        self._sites, self._rows = sites, rows
        self._fields, self._patterns = Column(_PACKED), Column(np.uint64)
        self._in_lesson = Column(np.int32)
        """Each take's position in its lesson"""
        self._before = Column(np.int32)
        """The number of takes before each place, and then of all"""
        self._before.extend([0])
        self._rules: list[bytes] = []
        self._by_rule = Tally()

    def __len__(self) -> int:
        return len(self._fields)

    def __getitem__(self, field: str) -> Ints:
        """Return one of `TAKE_FIELDS` for every take. Its place is among the sites."""
        return self._fields.values[field]

    @property
    def patterns(self) -> Ints:
        return self._patterns.values

    def extend(self, lessons: Sequence[Lesson]) -> None:
        """Take the lessons that were last added to the sites and the rows."""
        first = len(self._rules)
        fields = np.frombuffer(b"".join(lesson.takes for lesson in lessons), _PACKED)
        sizes = np.array([len(lesson.takes) // _PACKED.itemsize for lesson in lessons])
        owners, in_lesson = ranges(np.zeros_like(sizes), sizes)
        places = self._sites.starts[first + owners] + fields["place"]
        self._by_rule.add(fields["rule"], self._rows.ranks(first + owners))
        order = places.argsort(kind="stable")
        fields, places = fields[order], places[order]
        fields["place"] = places
        new_places = np.arange(self._sites.starts[first], len(self._sites))
        self._before.extend(len(self) + places.searchsorted(new_places, "right"))
        self._fields.extend(fields)
        self._in_lesson.extend(in_lesson[order])
        self._patterns.extend(self._sites.patterns(fields["shape"], places))
        self._rules += [lesson.rules.encode(errors="surrogatepass") for lesson in lessons]

    def at(self, places: Ints, patterns: Ints) -> tuple[Ints, Ints]:
        """Return the takes of each pattern at its place: whose each is, and its number."""
        firsts = self._before.values.take(places)
        sizes = self._before.values.take(places + 1) - firsts
        edited = sizes.nonzero()[0]
        owners, takes = ranges(firsts.take(edited), sizes.take(edited))
        owners = edited.take(owners)
        fits = (self.patterns.take(takes) == patterns.take(owners)).nonzero()[0]
        return owners.take(fits), takes.take(fits)

    def in_rows(self, slots: Ints) -> Ints:
        """Return the numbers of all the takes in these rows."""
        bounds = self._sites.starts
        firsts, ends = (self._before.values.take(bounds[slots + step]) for step in (0, 1))
        return ranges(firsts, ends - firsts)[1]

    def slots_taking(self, rule_keys: Ints) -> tuple[Ints, Ints]:
        """Return the rows that took each rule, removed ones too: whose each is, and its slot."""
        owners, ranks = self._by_rule.ranks(rule_keys)
        return owners, split_ranks(ranks)[1]

    def rule(self, take: int) -> Rule:
        rules = _parsed(self._rules[self._sites.texts[self["place"][take]]])
        return Rule(*rules[self._in_lesson.values[take]])


_parsed = lru_cache(maxsize=1024)(json.loads)
