"""Which rows of a history have each word in their src."""

from array import array
from collections import defaultdict
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fairseq_pepe.assist.words import lower, split_words
from fairseq_pepe.memory.readers import History


class Sources:
    def __init__(self, history: History) -> None:
        self._history = history
        self._rows: dict[str, array[int]] = defaultdict(partial(array, "i"))
        self._sizes = array("i")
        """Each row's number of different words."""

    def rows_with(self, word: str) -> NDArray[np.int32]:
        """Return their places from old to new, those that are gone among them."""
        self._catch_up()
        return np.array(self._rows.get(word, ()), np.int32)

    def nearest(self, words: list[str], most: int) -> list[tuple[int, float]]:
        """Return the places of the rows that share most of these words, each with its share."""
        different = dict.fromkeys(words)
        if not different:
            return []
        found = np.concatenate([self.rows_with(word) for word in different])
        shared = np.bincount(found, minlength=len(self._sizes))
        shared[self._history.gone] = 0
        places = np.flatnonzero(shared)
        shares = shared[places] / np.maximum(np.array(self._sizes)[places], len(different))
        ranks = -shares - places * 1e-12  # Of equals, the latest.
        best = np.argpartition(ranks, most)[:most] if len(places) > most else np.arange(len(places))
        best = best[np.argsort(ranks[best])]
        return list(zip(places[best].tolist(), shares[best].tolist(), strict=True))

    def _catch_up(self) -> None:
        for place in range(len(self._sizes), len(self._history.rows)):
            words = set(split_words(lower(self._history.rows[place].src)))
            for word in words:
                self._rows[word].append(place)
            self._sizes.append(len(words))
