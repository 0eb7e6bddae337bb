"""The places in past mt at which a user could have taken a rule.

Each pattern that any rule has, such as "Handy" or "…en Sie", has a list of its places in the order
of the rows. A new row adds its places to those lists. A rule with a new pattern takes one search of
the earlier rows.

Only the latest chances are counted, so a request costs the same however common the pattern is and
however long the history. For a term that is its whole history, and for a comma some hundred rows.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fairseq_pepe.rules.counting.arrays import Column, Flags, Ints, run_starts
from fairseq_pepe.rules.counting.contexts import CORES
from fairseq_pepe.rules.counting.rows import Rows, split_ranks
from fairseq_pepe.rules.counting.sites import KEY_BITS, Sites

IN_A_ROW = 3
"""This many corrections in a row start a habit or end one, whatever came before."""
MOST_CHANCES = 128
"""Counting 512, 2,048 or all of them saved no more on the valid rows of the largest sets."""
MOST_IN_ONE_ROW = 16
"""A row's first few are its only chances, or a line of dots would push all the others out."""

_PLACE_BITS = 31
_STEP_BITS = 64 - KEY_BITS
_PLACES_AT_ONCE = 1 << 16
_IS_GAP = CORES[:, 0] == CORES[:, 1]
"""Two wildcards have only spaces between them, an edit of which touches both."""
_CORE_MASKS = np.where(_IS_GAP, 0b11, (1 << CORES[:, 1]) - (1 << CORES[:, 0])).astype(np.uint8)
_LEAST_EDIT = np.where(_IS_GAP, 0b11, 1).astype(np.uint8)


class Chances:
    """A list holds each place with a high bit set for the project, and so is sorted."""

    def __init__(self, sites: Sites, rows: Rows) -> None:
        self._sites, self._rows = sites, rows
        self._lists: dict[int, array[int]] = {}
        self._touched = Column(np.uint8)
        """For each place, a bit for it and for each of the next seven: was that unit edited?"""

    def note_edits(self, touched: bytes) -> None:
        """Take `Lesson.touched` for the places that were added to the sites."""
        flags, masks = np.frombuffer(touched, np.uint8), np.zeros(len(touched), np.uint8)
        for ahead in range(int(CORES.max())):
            masks[: len(masks) - ahead] |= flags[ahead:] << ahead
        self._touched.extend(masks)

    def stayed(self, shapes: Ints, places: Ints) -> Flags:
        """Say whether the user left each chance as it was."""
        return self._touched.values.take(places) & _CORE_MASKS.take(shapes) < _LEAST_EDIT.take(
            shapes
        )

    def list_all(self, patterns: Ints) -> None:
        """Make the lists of these patterns, in one pass over sites that are in the rows' order."""
        self._lists = {pattern: array("I") for pattern in set(patterns.tolist())}
        # A table of the keys' low bits is many times quicker than an exact search.
        low_bits = (1 << (len(self._lists).bit_length() + 4)) - 1
        sieve = np.zeros(low_bits + 1, bool)
        sieve[patterns & low_bits] = True
        starts = self._sites.starts
        cuts = starts[run_starts(starts // _PLACES_AT_ONCE)].tolist()
        for start, end in pairwise(dict.fromkeys([*cuts, len(self._sites)])):
            likely = []
            for keys in self._sites.patterns_by_shape(start, end):
                steps = sieve.take((keys & low_bits).view(np.int64)).nonzero()[0]
                likely.append(_pack(keys.take(steps), steps))
            for known, entries in self._by_pattern(np.concatenate(likely), start):
                known.extend(entries)

    def add_row(self, slot: int) -> None:
        for known, entries in self._in_row(slot):
            at = bisect_left(known, entries[0])
            known[at:at] = entries

    def remove_row(self, slot: int) -> None:
        for known, entries in self._in_row(slot):
            at = bisect_left(known, entries[0])
            del known[at : at + len(entries)]

    def add_pattern(self, pattern: int, shape: int, example: int) -> None:
        if pattern not in self._lists:
            places = self._sites.find(shape, self._sites.pattern_at(shape, example))
            entries = self._entries(places[_is_early(self._sites.texts[places])])
            self._lists[pattern] = array("I", np.sort(entries).tobytes())

    def are_listed(self, patterns: Ints) -> Flags:
        answers = map(self._lists.__contains__, patterns.ravel().tolist())
        return np.fromiter(answers, bool, patterns.size).reshape(patterns.shape)

    def latest(self, patterns: Ints, until: Ints) -> tuple[Ints, Ints]:
        """Return each pattern's latest places before a row's number, and how many they are."""
        in_project, slots = split_ranks(self._rows.rank_of_number(until))
        limits = in_project << _PLACE_BITS | self._sites.starts[slots]
        parts = []
        for pattern, limit in zip(patterns.tolist(), limits.tolist(), strict=True):
            known = self._lists[pattern]
            end = bisect_left(known, limit)
            parts.append(known[max(end - MOST_CHANCES, 0) : end])
        places = np.frombuffer(b"".join(parts), np.uint32) & ((1 << _PLACE_BITS) - 1)
        return places.astype(np.int64), np.fromiter(map(len, parts), np.int64, len(parts))

    def _in_row(self, slot: int) -> Iterator[tuple["array[int]", "array[int]"]]:
        start, end = self._sites.starts[slot : slot + 2].tolist()
        keys = self._sites.all_patterns(start, end)
        shapes, steps = self.are_listed(keys).nonzero()
        return self._by_pattern(_pack(keys[shapes, steps], steps), start)

    def _by_pattern(self, packed: Ints, start: int) -> Iterator[tuple["array[int]", "array[int]"]]:
        """Yield each listed pattern's list, and its entries among some whole rows' matches."""
        packed.sort()
        patterns = packed >> _STEP_BITS
        places = (packed & ((1 << _STEP_BITS) - 1)).view(np.int64) + start
        is_early = _is_early(patterns, self._sites.texts.take(places))
        patterns, entries = (
            patterns[is_early],
            array("I", self._entries(places[is_early]).tobytes()),
        )
        firsts = run_starts(patterns)
        spans = pairwise([*firsts.tolist(), len(patterns)])
        for known, (first, last) in zip(
            map(self._lists.get, patterns[firsts].tolist()), spans, strict=True
        ):
            if known is not None:
                yield known, entries[first:last]

    def _entries(self, places: Ints) -> Ints:
        in_project = self._rows.in_project(self._sites.texts.take(places))
        return (in_project << _PLACE_BITS | places).astype(np.uint32)


def _pack(patterns: Ints, steps: Ints) -> Ints:
    """Put each pattern and its distance from some start into one number, which sorts by both."""
    return patterns << _STEP_BITS | steps.astype(np.uint64)


def _is_early(*columns: Ints) -> Flags:
    """Flag the first `MOST_IN_ONE_ROW` of each run of equal items."""
    flags = np.arange(len(columns[0])) < MOST_IN_ONE_ROW
    for column in columns:
        flags[MOST_IN_ONE_ROW:] |= column[MOST_IN_ONE_ROW:] != column[:-MOST_IN_ONE_ROW]
    return flags
