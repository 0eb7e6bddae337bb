"""A sorted list of keys, each with the rows that have it, which is cheap to add to."""

import numpy as np

from fairseq_pepe.rules.counting.arrays import Ints, opens_run, ranges
from fairseq_pepe.rules.counting.rows import RANK_BITS

_MOST_RECENT = 1 << 15
_LAST_RANK = (1 << RANK_BITS) - 1


class Tally:
    """Pairs of a key and a row's rank, packed into one number. A key's top bits are lost.

    New pairs go into a short list. Only when that is full is the long one copied.
    """

    def __init__(self) -> None:
        self._settled: Ints = np.zeros(0, np.uint64)
        self._recent: Ints = self._settled

    def add(self, keys: Ints, ranks: Ints | int) -> None:
        """A pair counts once for each call that has it."""
        pairs = _pack(keys, ranks).ravel()
        pairs.sort()
        self._recent = _merged(self._recent, pairs[opens_run(pairs)])
        if len(self._recent) > _MOST_RECENT:
            self._settled, self._recent = _merged(self._settled, self._recent), np.zeros(0, "u8")

    def count(self, keys: Ints, before: Ints | int = _LAST_RANK) -> Ints:
        """Count each key's rows that are ranked before some row."""
        counts = np.zeros(keys.shape, np.int64)
        for pairs in filter(len, (self._settled, self._recent)):
            counts += pairs.searchsorted(_pack(keys, before)) - pairs.searchsorted(_pack(keys, 0))
        return counts

    def ranks(self, keys: Ints) -> tuple[Ints, Ints]:
        """Return the keys' rows, in no order: whose each is, and its rank."""
        owners: list[Ints] = [np.zeros(0, np.int64)]
        ranks: list[Ints] = [np.zeros(0, np.uint64)]
        first = _pack(keys, 0)
        for pairs in filter(len, (self._settled, self._recent)):
            starts = pairs.searchsorted(first)
            whose, found = ranges(starts, pairs.searchsorted(first | _LAST_RANK) - starts)
            owners.append(whose)
            ranks.append(pairs[found] & _LAST_RANK)
        return np.concatenate(owners), np.concatenate(ranks).astype(np.int64)


def _pack(keys: Ints, ranks: Ints | int) -> Ints:
    pairs = np.left_shift(keys, RANK_BITS, dtype=np.uint64, casting="unsafe")
    pairs |= np.asarray(ranks, np.uint64)
    return pairs


def _merged(pairs: Ints, more: Ints) -> Ints:
    if not len(pairs):
        return more
    merged = np.concatenate([pairs, more])
    merged.sort(kind="stable")  # This sort finds the two sorted runs, and only merges them.
    return merged
