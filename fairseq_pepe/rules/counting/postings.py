"""Where each kind of unit occurs, so that a search need not read all the texts."""

import numpy as np

from fairseq_pepe.rules.counting.arrays import Column, Flags, Ints, ranges

_MOST_UNSORTED = 30_000


class Postings:
    """The latest places are sorted in only once they are many."""

    def __init__(self, kinds: Column) -> None:
        self._kinds = kinds
        self._places: Ints = np.zeros(0, np.int32)
        self._starts: Ints = np.zeros(1, np.intp)

    def count(self, is_wanted: Flags) -> int:
        """Count the sorted places of some kinds."""
        return int(self._runs(is_wanted)[1].sum())

    def places(self, is_wanted: Flags) -> Ints:
        """Return the places of some kinds in order, and some that have been blanked since."""
        earlier = np.sort(self._places[ranges(*self._runs(is_wanted))[1]])
        later = is_wanted.take(self._kinds.values[len(self._places) :]).nonzero()[0]
        return np.concatenate([earlier, later + len(self._places)])

    def _runs(self, is_wanted: Flags) -> tuple[Ints, Ints]:
        kinds = self._kinds.values
        if len(kinds) - len(self._places) > _MOST_UNSORTED:
            pairs = np.left_shift(kinds, 32, dtype=np.int64)
            pairs |= np.arange(len(kinds), dtype=np.int32)
            pairs.sort()
            self._places = pairs.astype(np.int32)
            self._starts = np.append(0, np.bincount(kinds).cumsum())
        wanted = is_wanted[: len(self._starts) - 1].nonzero()[0]
        return self._starts[wanted], self._starts[wanted + 1] - self._starts[wanted]
