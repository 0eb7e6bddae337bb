"""The places in past mt at which a user could have taken a rule."""

from typing import NamedTuple

import numpy as np

from fairseq_pepe.rules.counting.experience import CORES, Experience
from fairseq_pepe.rules.counting.tally import Flags, Ints, places_among

IN_A_ROW = 3
"""This many corrections in a row start a habit or end one, whatever came before."""
_HOPELESS = 16
"""The passes after which one or two takes are not worth counting."""


class Chances(NamedTuple):
    shapes: Ints
    places: Ints
    stayed: Flags
    """The user left the match as it was."""


def find_chances(experience: Experience, shapes: Ints, patterns: Ints) -> Chances:
    """Find each match of the patterns, and a very few others."""
    shapes, places, _ = experience.sites.find(shapes, patterns)
    return _judged(experience, shapes, places)


def worth_counting(experience: Experience, wanted: Ints, earliest: int) -> tuple[Ints, Chances]:
    """Return the takes and chances of the wanted patterns, less those hopeless by `earliest`.

    Common words and endings that were edited once or twice would be most of the work.
    """
    takes = places_among(experience.take_patterns, wanted)
    patterns, owners, edited = np.unique(
        experience.take_patterns[takes], return_inverse=True, return_counts=True
    )
    shapes, places, seen = experience.sites.find(experience.takes["shape"][takes], patterns)
    found = _judged(experience, shapes, places)
    which = np.searchsorted(patterns, seen) % max(len(patterns), 1)
    is_known = experience.sources[experience.sites.rows[places]] < earliest
    passes = np.bincount(which, found.stayed & is_known & (patterns[which] == seen), len(patterns))
    is_live = (edited >= IN_A_ROW) | (passes < _HOPELESS)
    live = np.flatnonzero(is_live[which])
    return takes[is_live[owners]], Chances(shapes[live], places[live], found.stayed[live])


def _judged(experience: Experience, shapes: Ints, places: Ints) -> Chances:
    start, end = (experience.touched.take(places + edge[shapes], mode="clip") for edge in CORES.T)
    # Two wildcards have only spaces between them, an edit of which touches both.
    both = experience.touched.take(places + 2, mode="clip") - experience.touched[places] == 2
    return Chances(
        shapes, places, np.where((CORES[:, 0] < CORES[:, 1])[shapes], start == end, ~both)
    )
