"""The ways in which two places with the same pattern can be alike.

"Handy" in "Mein Handy ist neu" and in "Mein Handy klingelt" shares the contexts anywhere, left,
two left, left class, right class and all that lie inside the match, but not right or both.
A set of contexts is a mask, with a bit for each.
"""

import numpy as np

from fairseq_pepe.rules.counting.arrays import Ints
from fairseq_pepe.rules.counting.sites import Sites
from fairseq_pepe.rules.rule import SHAPES, WILDCARDS
from fairseq_pepe.rules.units import View

CONTEXTS = {
    "anywhere": (),
    "left": ("left",),
    "right": ("right",),
    "both": ("left", "right"),
    "two left": ("left", "second left"),
    "two right": ("right", "second right"),
    "left class": ("left class", "gap"),
    "right class": ("right class",),
    "left ending": ("left ending",),
    "right ending": ("right ending",),
    "inside": ("first", "last"),
    "inside ending": ("first ending", "last ending"),
    "inside short ending": ("first short ending", "last short ending"),
}
"""The traits that two places must have in common. A mask has room for 16 of either."""
ANYWHERE, LEFT, RIGHT = range(3)
_START, _END = 0, 1
# Each trait's view, the end of the match from which it is counted, and how far away it lies.
_TRAITS = {
    "left": (View.WORD, _START, -1),
    "right": (View.SPACED, _END, 0),
    "second left": (View.WORD, _START, -2),
    "second right": (View.WORD, _END, 1),
    "left class": (View.CLASS, _START, -1),
    "gap": (View.SPACED_CLASS, _START, 0),
    "right class": (View.SPACED_CLASS, _END, 0),
    "left ending": (View.END_2, _START, -1),
    "right ending": (View.END_2, _END, 0),
    "first": (View.WORD, _START, 0),
    "last": (View.WORD, _END, -1),
    "first ending": (View.END_3, _START, 0),
    "last ending": (View.END_3, _END, -1),
    "first short ending": (View.END_2, _START, 0),
    "last short ending": (View.END_2, _END, -1),
}
LEFT_WORD, RIGHT_WORD = range(2)
CORES = np.array([(s[0] in WILDCARDS, len(s) - (s[-1] in WILDCARDS)) for s in SHAPES], np.int64)
"""Where each shape's match starts and ends. A wildcard at its edge is read as its neighbour."""

_BITS = 16
_PADDED = [*_TRAITS.values(), *[_TRAITS["first"]] * (_BITS - len(_TRAITS))]
_NEIGHBOURS = sorted({(side, step) for _, side, step in _PADDED})
_OFFSETS = np.array([CORES[:, side] + step for side, step in _NEIGHBOURS]).T.copy()
_COLUMNS = np.array([_NEIGHBOURS.index((s, step)) * len(View) + view for view, s, step in _PADDED])


def _masks_by_traits() -> Ints:
    """For every set of traits that two places may have in common, the contexts that they share."""
    common, masks = np.arange(1 << _BITS, dtype=np.uint16), np.zeros(1 << _BITS, np.uint16)
    for context, names in enumerate(CONTEXTS.values()):
        needed = sum(1 << list(_TRAITS).index(name) for name in names)
        masks[common & needed == needed] |= 1 << context
    return masks


_MASKS = _masks_by_traits()


def traits_at(sites: Sites, shapes: Ints, places: Ints) -> Ints:
    """(place, trait)"""
    views = sites.views_at(_OFFSETS.take(shapes, axis=0) + places[:, None])
    return views.reshape(len(places), len(_NEIGHBOURS) * len(View)).take(_COLUMNS, axis=1)


def shared(traits: Ints, others: Ints) -> Ints:
    """Return the mask of the contexts that each pair of places shares."""
    return _MASKS.take(np.packbits(traits == others, bitorder="little").view("<u2"))


def spread(masks: Ints) -> Ints:
    """Turn each mask into its 16 bits, along a new axis."""
    octets = np.ascontiguousarray(masks, "<u2").reshape(-1).view(np.uint8)
    return np.unpackbits(octets, bitorder="little").reshape(*masks.shape, _BITS)


def count_bits(masks: Ints, starts: Ints) -> Ints:
    """Count the masks with each bit in each run, which may have up to 255 of them."""
    # Eight counts of one byte are added as one number.
    sums = np.add.reduceat(spread(masks).view(np.uint64), starts)
    return sums.view(np.uint8).astype(np.int64)
