"""Counting hashed keys by the sources that show them."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_SOURCE_BITS = 20
_KEYS_AT_ONCE = 1 << 15
"""So few that their working copy stays in the processor's cache."""


def multipliers(count: int) -> Ints:
    """Return odd 64-bit numbers, with which sums of hashes become new hashes."""
    return np.array([pow(0x9E3779B97F4A7C15, n + 1, 2**64) for n in range(count)], np.uint64)


def places_among(keys: Ints, wanted: Ints) -> Ints:
    """Return the flat places of the keys that are wanted, and of a very few others.

    A table of the keys' low bits is many times quicker than an exact search.
    """
    return Sieve(wanted).places(keys)


class Sieve:
    """`places_among`, for keys that come in slices."""

    def __init__(self, wanted: Ints) -> None:
        self._mask = (1 << min(max(wanted.size, 64).bit_length() + 7, 26)) - 1
        self._table = np.zeros(self._mask + 1, bool)
        self._table[wanted.ravel() & self._mask] = True

    def places(self, keys: Ints) -> Ints:
        keys = keys.ravel()
        is_wanted = np.empty(len(keys), bool)
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            part = slice(start, start + _KEYS_AT_ONCE)
            cells = keys[part].astype(np.intp)
            cells &= self._mask
            self._table.take(cells, out=is_wanted[part], mode="clip")
        return np.flatnonzero(is_wanted)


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
        self._keep(pack(keys, sources).ravel())

    @classmethod
    def of(cls, pairs: Ints) -> Self:
        """Take over what `pack` made, and sort it in place."""
        tally = cls.__new__(cls)
        tally._keep(pairs)
        return tally

    def _keep(self, pairs: Ints) -> None:
        pairs.sort()
        is_first = np.ones(len(pairs), bool)
        np.not_equal(pairs[1:], pairs[:-1], out=is_first[1:])
        self._pairs = pairs.compress(is_first)

    def count(self, keys: Ints, until: Ints | int, since: Ints | int = 0) -> Ints:
        return self._find(keys, until) - self._find(keys, since)

    def latest(self, keys: Ints, until: Ints | int, most: int = 1) -> Ints:
        """Return each key's last sources along a new axis, the newest first and -1 for none."""
        places = self._find(keys, until)[..., None] - np.arange(1, most + 1)
        if not len(self._pairs):
            return np.full(places.shape, -1)
        sources = self._pairs[np.maximum(places, 0)] - pack(keys, 0)[..., None]
        return np.where((places < 0) | (sources >> _SOURCE_BITS > 0), -1, sources.astype(np.int64))

    def _find(self, keys: Ints, sources: Ints | int) -> Ints:
        return self._pairs.searchsorted(pack(keys, sources))


def pack(keys: Ints, sources: Ints | int) -> Ints:
    return (keys.astype(np.uint64, copy=False) << _SOURCE_BITS) | np.asarray(sources, np.uint64)
