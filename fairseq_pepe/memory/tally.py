"""Counting hashed keys by the sources that show them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_SOURCE_BITS = 20


def multipliers(count: int) -> Ints:
    """Return odd 64-bit numbers, with which sums of hashes become new hashes."""
    return np.array([pow(0x9E3779B97F4A7C15, n + 1, 2**64) for n in range(count)], np.uint64)


def places_among(keys: Ints, wanted: Ints) -> Ints:
    """Return the flat places of the keys that are wanted, and of a very few others.

    A table of the keys' low bits is many times quicker than an exact search.
    """
    size = 1 << min(max(wanted.size, 64).bit_length() + 7, 26)
    table = np.zeros(size, bool)
    table[wanted.ravel() & (size - 1)] = True
    return np.flatnonzero(table.take(keys.ravel() & (size - 1)))


def join(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Return the places in `left` and in `right` of every pair of equal keys."""
    order = np.argsort(right)
    first, last = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    counts = last - first
    owners = np.repeat(np.arange(len(left)), counts)
    return owners, order[np.arange(len(owners)) + (last - np.cumsum(counts))[owners]]


class Tally:
    """The sources, numbered from old to new, in which each key occurs. A source counts once.

    Only a key's low 44 bits are used. Each question is about the sources before `until`.
    """

    def __init__(self, keys: Ints, sources: Ints) -> None:
        pairs = np.sort(_pack(keys, sources), axis=None)
        self._pairs = np.concatenate([pairs[:1], pairs[1:][pairs[1:] != pairs[:-1]]])

    def count(self, keys: Ints, until: Ints | int, since: Ints | int = 0) -> Ints:
        return self._find(keys, until) - self._find(keys, since)

    def latest(self, keys: Ints, until: Ints | int, most: int = 1) -> Ints:
        """Return each key's last sources along a new axis, the newest first and -1 for none."""
        places = self._find(keys, until)[..., None] - np.arange(1, most + 1)
        if not len(self._pairs):
            return np.full(places.shape, -1)
        sources = self._pairs[np.maximum(places, 0)] - _pack(keys, 0)[..., None]
        return np.where((places < 0) | (sources >> _SOURCE_BITS > 0), -1, sources.astype(np.int64))

    def _find(self, keys: Ints, sources: Ints | int) -> Ints:
        return self._pairs.searchsorted(_pack(keys, sources))


def _pack(keys: Ints, sources: Ints | int) -> Ints:
    return (keys.astype(np.uint64, copy=False) << _SOURCE_BITS) | np.asarray(sources, np.uint64)
