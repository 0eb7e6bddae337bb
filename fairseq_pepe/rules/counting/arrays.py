"""Arrays that grow, and arrays that hold runs of different lengths one after another."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


class Column:
    """An array with room at its end."""

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._room: NDArray[Any] = np.zeros((0, *width), dtype)
        self.values = self._room

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, more: ArrayLike) -> None:
        more = np.asarray(more, self._room.dtype)
        start, end = len(self), len(self) + len(more)
        if end > len(self._room):
            self._room = np.zeros((2 * end, *self._room.shape[1:]), self._room.dtype)
            self._room[:start] = self.values
        self._room[start:end] = more
        self.values = self._room[:end]


def multipliers(count: int) -> Ints:
    """Return odd 64-bit numbers, with which sums of hashes become new hashes."""
    return np.array([pow(0x9E3779B97F4A7C15, n + 1, 2**64) for n in range(count)], np.uint64)


def ranges(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Lay ranges end to end, each number beside that of its range.

    Starts of [7, 2] and sizes of [2, 3] give [0, 0, 1, 1, 1] and [7, 8, 2, 3, 4].
    """
    owners = np.arange(len(sizes)).repeat(sizes)
    return owners, np.arange(len(owners)) + (starts + sizes - sizes.cumsum()).repeat(sizes)


def opens_run(first: Ints, *others: Ints) -> Flags:
    """Flag each item that differs, in any of the arrays, from the one before it."""
    flags = np.empty(len(first), bool)
    flags[:1] = True
    np.not_equal(first[1:], first[:-1], out=flags[1:])
    for other in others:
        flags[1:] |= other[1:] != other[:-1]
    return flags


def run_starts(first: Ints, *others: Ints) -> Ints:
    return opens_run(first, *others).nonzero()[0]
