"""Guessing from past rows which word of mt translates a term of src."""

import numpy as np

from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.extracting.lessons import cue_bits
from fairseq_pepe.rules.units import CAPITAL, SMALL, Text, View, hash_value

_LEAST_ROWS, _LEAST_DICE = 2, 0.8


def usual_translation(own: Experience | None, term: str, mt: Text) -> list[tuple[int, int]]:
    """Find the one word that past mt had just where src had the term."""
    bits = np.array(cue_bits(term), int)
    if own is None or not len(bits):
        return []
    has_term = (own.cues(np.arange(len(own)))[:, bits >> 3] >> (bits & 7) & 1).all(axis=1)
    if has_term.sum() < _LEAST_ROWS:
        return []
    rows, views = own.sites.rows, own.sites.views[: len(own.sites.rows)]
    is_word = np.isin(views[:, View.CLASS], [hash_value(CAPITAL), hash_value(SMALL)])
    near = np.unique(views[is_word & has_term[rows], View.WORD])
    places = np.flatnonzero(np.isin(views[:, View.WORD], near))
    words, in_rows = np.unique([views[places, View.WORD], rows[places]], axis=1)
    which = np.searchsorted(near, words)
    both, total = np.bincount(which, has_term[in_rows]), np.bincount(which)
    likely = near[(both >= _LEAST_ROWS) & (2 * both >= _LEAST_DICE * (total + has_term.sum()))]
    hashes = [hash_value(values[View.WORD]) for values in mt.values]
    return [(place, place + 1) for place, word in enumerate(hashes) if [word] == likely.tolist()]
