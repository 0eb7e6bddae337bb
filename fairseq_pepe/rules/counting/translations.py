"""Guessing from past rows which word of mt translates a term of src."""

import numpy as np

from fairseq_pepe.rules.counting.arrays import ranges
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.sites import Sites
from fairseq_pepe.rules.extracting.lessons import cue_bits
from fairseq_pepe.rules.rule import SHAPES
from fairseq_pepe.rules.units import CAPITAL, SMALL, Text, View, hash_value

_LEAST_ROWS, _LEAST_DICE = 2, 0.8


def usual_translation(own: Experience | None, term: str, mt: Text) -> list[tuple[int, int]]:
    """Find the one word that past mt had just where src had the term."""
    bits = np.array(cue_bits(term), int)
    if own is None or not len(bits):
        return []
    rows, sites = own.slots_with_cues(bits), own.sites
    owners, places = ranges(sites.starts[rows], sites.starts[rows + 1] - sites.starts[rows])
    is_word = np.isin(sites.seen(places, View.CLASS), [hash_value(CAPITAL), hash_value(SMALL)])
    uses = np.unique((owners << 32 | sites.seen(places, View.WORD))[is_word])
    words, both = np.unique(uses.astype(np.uint32), return_counts=True)
    # Most words are ruled out by these rows alone, and need no search of the others.
    may_be = (both >= _LEAST_ROWS) & (2 * both >= _LEAST_DICE * (both + len(rows)))
    likely = [
        word
        for word, count in zip(words[may_be].tolist(), both[may_be].tolist(), strict=True)
        if 2 * count >= _LEAST_DICE * (_rows_with(sites, word) + len(rows))
    ]
    hashes = [hash_value(values[View.WORD]) for values in mt.values]
    return [(place, place + 1) for place, word in enumerate(hashes) if [word] == likely]


def _rows_with(sites: Sites, word: int) -> int:
    places = sites.find(SHAPES.index((View.WORD,)), np.array([word]))
    return len(np.unique(sites.texts[places[sites.seen(places, View.WORD) == word]]))
