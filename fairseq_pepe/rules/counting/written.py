"""Which words, pairs and triples of words a user has written, and in how many rows."""

from collections.abc import Sequence

import numpy as np

from fairseq_pepe.rules.counting.arrays import Column, Ints, multipliers, ranges
from fairseq_pepe.rules.counting.rows import Rows
from fairseq_pepe.rules.counting.tally import Tally

_WEIGHTS = multipliers(3)


class Written:
    """A row counts from when it is `counted` until it is `uncounted`."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._words, self._starts, self.sizes = (
            Column(np.uint32),
            Column(np.int64),
            Column(np.int64),
        )
        self._counted, self._uncounted = Tally(), Tally()

    def extend(self, texts: Sequence[bytes]) -> None:
        """Take each row's `Lesson.written`."""
        sizes = np.array([len(text) // 4 for text in texts])
        self._starts.extend(len(self._words) + sizes.cumsum() - sizes)
        self.sizes.extend(sizes)
        self._words.extend(np.frombuffer(b"".join(texts), "<u4"))

    def count(self, slots: Ints) -> None:
        self._counted.add(*self._grams_of(slots))

    def uncount(self, slots: Ints) -> None:
        self._uncounted.add(*self._grams_of(slots))

    def rows_with(self, words: Ints, until: Ints) -> Ints:
        """Count the rows before `until` that have the last one, two and three words: (3, place)."""
        grams, before = _grams(words), self._rows.rank_of_number(until)
        return self._counted.count(grams, before) - self._uncounted.count(grams, before)

    def has(self, word: int, before: Ints) -> bool:
        """Say whether a row ranked `before` some other has this word."""
        gram = np.array([word], np.uint64) * _WEIGHTS[0]
        return bool(self._counted.count(gram, before) > self._uncounted.count(gram, before))

    def _grams_of(self, slots: Ints) -> tuple[Ints, Ints]:
        owners, places = ranges(self._starts.values[slots], self.sizes.values[slots])
        return _grams(self._words.values[places]), self._rows.ranks(slots)[owners]


def _grams(words: Ints) -> Ints:
    """Key the last one, two and three words at each place.

    Every text starts and ends with two edges, so the first word stands for those before it.
    """
    grams = np.empty((len(_WEIGHTS), len(words)), np.uint64)
    for back, weight in enumerate(_WEIGHTS):
        grams[back, :back], grams[back, back:] = words[:1], words[: max(len(words) - back, 0)]
        grams[back] *= weight
        if back:
            grams[back] += grams[back - 1]
    return grams
