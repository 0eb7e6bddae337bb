"""The order of a scope's rows: the general ones from old to new, and then the project's.

A row keeps the *slot* in which it came, so nothing moves when another comes or goes. Its *rank* is
its slot with a high bit set for the project, and so sorts as the row does. Its *number* is its
position among the rows that are left, which is all that scoring sees.

    slot             0    1    2          3
    in the project   no   yes  (removed)  no
    number           0    2               1
"""

from typing import NamedTuple

import numpy as np

from fairseq_pepe.rules.counting.arrays import Column, Ints

RANK_BITS = 21
_SLOT_BITS = RANK_BITS - 1
_GENERAL, _IN_PROJECT, _REMOVED = range(3)
_NO_NUMBER = 1 << RANK_BITS


class Numbering(NamedTuple):
    slots: Ints
    """By number"""
    numbers: Ints
    """By slot. A removed row's lies past the last."""
    sources: Ints
    """By slot: the number of the last row with the same source"""


class Rows:
    def __init__(self) -> None:
        self.ids = Column(np.int64)
        """By slot: the row's id in the store"""
        self.slot_of: dict[int, int] = {}
        """By id"""
        self._states, self._last = Column(np.uint8), Column(np.int32)
        self._sources: list[int] = []
        self._translations: dict[int, list[int]] = {}
        """Each source's slots, by rank"""
        self._numbered: tuple[Column, Column, Column] | None = None
        """The columns of `Numbering`, unless a row has since come or gone before the last."""

    def __len__(self) -> int:
        return len(self.slot_of)

    def extend(self, ids: list[int], sources: list[int], in_project: list[bool]) -> None:
        slots = range(len(self.ids), len(self.ids) + len(ids))
        self.ids.extend(ids)
        self._states.extend(in_project)
        self._last.extend(slots)
        self._sources += sources
        self.slot_of.update(zip(ids, slots, strict=True))
        for slot, source in zip(slots, sources, strict=True):
            if earlier := self._translations.get(source):
                earlier.append(slot)
                earlier.sort(key=self._states.values.__getitem__)
                self._last.values[earlier] = earlier[-1]
            else:
                self._translations[source] = [slot]
        if self._numbered and len(ids) == 1 and self._comes_last(slots[0]):
            by_number, numbers, last_rows = self._numbered
            by_number.extend(slots)
            numbers.extend([len(self) - 1])
            last_rows.extend([0])
            last_rows.values[self._translations[sources[0]]] = len(self) - 1
        else:
            self._numbered = None

    def remove(self, slot: int) -> None:
        del self.slot_of[int(self.ids.values[slot])]
        self._states.values[slot], self._last.values[slot] = _REMOVED, slot
        others = self._translations[self._sources[slot]]
        others.remove(slot)
        if others:
            self._last.values[others] = others[-1]
        self._numbered = None

    @property
    def numbering(self) -> Numbering:
        if self._numbered is None:
            states = self._states.values
            slots = np.concatenate([(states == s).nonzero()[0] for s in (_GENERAL, _IN_PROJECT)])
            numbers = np.full(len(states), _NO_NUMBER, np.int32)
            numbers[slots] = np.arange(len(slots), dtype=np.int32)
            self._numbered = Column(np.int64), Column(np.int32), Column(np.int32)
            filling = (slots, numbers, numbers.take(self._last.values))
            for column, values in zip(self._numbered, filling, strict=True):
                column.extend(values)
        return Numbering(*[column.values for column in self._numbered])

    def _comes_last(self, slot: int) -> bool:
        states = self._states.values
        before = self.numbering.slots[-1:]
        return bool((states[before] <= states[slot]).all())

    def source_of(self, slot: int) -> int:
        return self._sources[slot]

    def last_of(self, source: int) -> list[int]:
        """Return the slot of a source's last row, if it has any."""
        return self._translations.get(source, [])[-1:]

    def in_project(self, slots: Ints) -> Ints:
        return self._states.values.take(slots).astype(np.int64)

    def ranks(self, slots: Ints) -> Ints:
        return self.in_project(slots) << _SLOT_BITS | slots

    def rank_of_number(self, numbers: Ints) -> Ints:
        """One past the last number is ranked after every row."""
        slots = self.numbering.slots
        after_all = _IN_PROJECT << _SLOT_BITS | len(self.ids)
        return np.where(
            numbers < len(slots), self.ranks(slots.take(numbers, mode="clip")), after_all
        )


def split_ranks(ranks: Ints) -> tuple[Ints, Ints]:
    """Return whether each is in the project, and its slot."""
    return ranks >> _SLOT_BITS, ranks & ((1 << _SLOT_BITS) - 1)
