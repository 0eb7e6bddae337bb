"""All that some rows teach, in indexes that follow as rows come and go.

After any `add` and `remove`, every answer is the one that the rows that are left would give if they
were read anew. A question may be put `until` a row's number: then only the sources before that are
known, as in a trial of that row.
"""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fairseq_pepe.rules.counting.arrays import Column, Floats, Ints
from fairseq_pepe.rules.counting.chances import Chances
from fairseq_pepe.rules.counting.rows import Rows
from fairseq_pepe.rules.counting.sites import Sites
from fairseq_pepe.rules.counting.takes import Takes
from fairseq_pepe.rules.counting.written import Written
from fairseq_pepe.rules.extracting.lessons import SOURCE_BITS, Lesson
from fairseq_pepe.rules.rule import Rule
from fairseq_pepe.rules.units import hash_value

_READ_AT_ONCE, _COUNTED_AT_ONCE = 1000, 25_000


class Experience:
    """One user's lessons, or a team's."""

    def __init__(
        self, ids: Iterable[int], lessons: Iterable[Lesson], in_project: Container[int] = ()
    ) -> None:
        """Take the general rows from old to new, and then those whose ids are `in_project`."""
        self.rows, self.sites = Rows(), Sites()
        self.chances, self.takes = Chances(self.sites, self.rows), Takes(self.sites, self.rows)
        self._written = Written(self.rows)
        self._cues, self._edited_shares = Column(np.uint8, SOURCE_BITS // 8), Column(np.float64)
        self.cue_counts = np.zeros(SOURCE_BITS, np.int64)
        """The number of rows whose src sets each bit."""
        self._words = 0
        taught = zip(ids, lessons, strict=True)
        while part := dict(islice(taught, _READ_AT_ONCE)):
            self._extend(part, in_project)
        self.chances.list_all(self.takes.patterns)
        last_rows = np.unique(self.rows.numbering.sources)
        for start in range(0, len(last_rows), _COUNTED_AT_ONCE):
            self._written.count(last_rows[start : start + _COUNTED_AT_ONCE])

    def __len__(self) -> int:
        return len(self.rows)

    def add(self, number: int, lesson: Lesson, *, in_project: bool = False) -> None:
        """Add the row with this id, after the general rows or after the project's."""
        slot, first_take = len(self.rows.ids), len(self.takes)
        last = self.rows.last_of(lesson.source)
        self._extend({number: lesson}, [number] if in_project else [])
        self.chances.add_row(slot)
        columns = (self.takes.patterns, self.takes["shape"], self.takes["place"])
        for take in zip(*(column[first_take:].tolist() for column in columns), strict=True):
            self.chances.add_pattern(*take)
        self._recount_words(last, self.rows.last_of(lesson.source))

    def remove(self, number: int) -> None:
        """Remove the row with this id, if it is here."""
        if (slot := self.rows.slot_of.get(number)) is None:
            return
        source = self.rows.source_of(slot)
        last = self.rows.last_of(source)
        self.chances.remove_row(slot)
        self.sites.blank(slot)
        self.cue_counts -= np.unpackbits(self._cues.values[slot], bitorder="little")
        self._words -= int(self._written.sizes.values[slot])
        self._recount_words(last, [])
        self.rows.remove(slot)
        self._recount_words([], self.rows.last_of(source))

    @property
    def removed(self) -> int:
        """The rows that are gone, but still take up room."""
        return len(self.rows.ids) - len(self)

    def last_rows(self, rows: Sequence[int] | Ints) -> Ints:
        """Return each row's source, which goes by the number of its last row."""
        return self.rows.numbering.sources[self._slots(rows)].astype(np.int64)

    def sources_at(self, places: Ints) -> Ints:
        return self.rows.numbering.sources.take(self.sites.texts.take(places))

    def ids(self, rows: Sequence[int] | Ints) -> list[int]:
        """Return the rows' ids in the store."""
        return self.rows.ids.values[self._slots(rows)].tolist()

    def numbers(self, ids: Iterable[int]) -> Ints:
        """Return the numbers of those of the rows with these ids that are here."""
        slots = [self.rows.slot_of[number] for number in ids if number in self.rows.slot_of]
        return np.sort(self.rows.numbering.numbers[slots]).astype(np.int64)

    def rule(self, take: int) -> Rule:
        return self.takes.rule(take)

    def rule_keys(self, takes: Ints) -> Ints:
        return self.takes["rule"][takes]

    def ids_taking(self, rule: Rule, most: int) -> list[int]:
        """Return the ids of the latest rows that took a rule."""
        return self.rows.ids.values[self._slots_taking(rule.key)[::-1][:most]].tolist()

    def examples(self, take: int, sources: Sequence[int]) -> tuple[int, ...]:
        """Return the ids of a row of each source, in which this take's rule was taken."""
        slots = self._slots_taking(int(self.takes["rule"][take]))
        found = self.rows.numbering.sources[slots]
        rows = (slots[found == source][-1:] for source in sources)
        return tuple(int(self.rows.ids.values[slot]) for row in rows for slot in row)

    def places_taking(self, take: int, sources: Ints) -> Ints:
        """Return the sites in these sources at which this take's rule was taken."""
        rule = self.takes["rule"][take]
        slots = self._slots_taking(int(rule))
        slots = slots[np.isin(self.rows.numbering.sources[slots], sources)]
        takes = self.takes.in_rows(slots)
        return self.takes["place"][takes[self.takes["rule"][takes] == rule]].astype(np.int64)

    def shown(self, ids: Sequence[int]) -> tuple[int, ...]:
        """Return those of the ids whose rows an explanation may quote."""
        return tuple(ids)

    def objection(self, took_in: Ints) -> str:
        """Say why takes in these sources are no ground for an edit."""
        return ""

    def edited_shares(self, rows: Ints) -> Floats:
        """Say how much of each row's mt was edited."""
        return self._edited_shares.values[self._slots(rows)]

    def cues(self, rows: Ints) -> NDArray[np.uint8]:
        """Return each row's Bloom filter of src's words, along a new axis."""
        return self._cues.values.take(self._slots(rows), axis=0)

    def slots_with_cues(self, bits: Ints) -> Ints:
        """Return the slots of the rows whose src sets all these bits."""
        has_all = (self._cues.values[:, bits >> 3] >> (bits & 7) & 1).all(axis=1)
        return (has_all & (self.rows.numbering.sources < len(self))).nonzero()[0]

    def written_counts(self, words: Ints, until: Ints) -> Ints:
        """Count the sources whose last pe has the last one, two and three words at each place."""
        return self._written.rows_with(words, until)

    def has_written(self, word: str, until: int) -> bool:
        return self._written.has(hash_value(word), self.rows.rank_of_number(np.array([until])))

    def words_written(self, until: Ints) -> Ints:
        """Count the units of pe in the rows before each number."""
        if until.min() == len(self):
            return np.full(len(until), self._words)
        return self._words_before[until]

    @cached_property
    def _words_before(self) -> Ints:
        return np.append(0, self._written.sizes.values.take(self.rows.numbering.slots).cumsum())

    def _extend(self, lessons: dict[int, Lesson], in_project: Container[int]) -> None:
        part = list(lessons.values())
        self.rows.extend(
            [*lessons], [one.source for one in part], [n in in_project for n in lessons]
        )
        self.sites.extend([lesson.views for lesson in part])
        self.takes.extend(part)
        self.chances.note_edits(b"".join(lesson.touched for lesson in part))
        self._written.extend([lesson.written for lesson in part])
        self._words += int(self._written.sizes.values[-len(part) :].sum())
        self._edited_shares.extend([one.touched.count(1) / len(one.touched) for one in part])
        cues = np.frombuffer(b"".join(one.cues for one in part), np.uint8).reshape(len(part), -1)
        self._cues.extend(cues)
        bits = np.unpackbits(cues, axis=1, bitorder="little")
        self.cue_counts += bits.sum(axis=0, dtype=np.uint16)

    def _recount_words(self, old: list[int], new: list[int]) -> None:
        """A source's words are those of its last row."""
        vars(self).pop("_words_before", None)
        if old and old != new:
            self._written.uncount(np.array(old))
        if new and old != new:
            self._written.count(np.array(new))

    def _slots(self, rows: Sequence[int] | Ints) -> Ints:
        return self.rows.numbering.slots[np.asarray(rows, np.intp)]

    def _slots_taking(self, rule_key: int) -> Ints:
        slots = self.takes.slots_taking(np.array([rule_key]))[1]
        slots = slots[self.rows.numbering.sources[slots] < len(self)]
        return slots[self.rows.ranks(slots).argsort()]
