"""Whether the user has written an edit's new words beside these neighbours, or its old ones."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.tally import Floats, Ints, Tally, multipliers, places_among
from fairseq_pepe.rules.scoring.candidates import Candidate
from fairseq_pepe.rules.units import View, describe, hash_value

_GRAM_WEIGHTS = multipliers(3)


def weigh_fluency(
    experience: Experience, candidates: Sequence[Candidate], now: Ints
) -> dict[str, Floats]:
    """Read each edit's stretch of text, after and before, with a trigram model of pe."""
    stretches = []
    for candidate in candidates:
        start, after = max(candidate.start - 2, 0), candidate.end + 2 - len(candidate.text.units)
        for units in (candidate.units, candidate.text.units):
            stretch = units[start : after if after < 0 else None]
            stretches.append([_word_hash(word) for _, word in stretch])
    lengths = np.array([len(stretch) for stretch in stretches])
    owners = np.repeat(np.arange(len(stretches)), lengths)
    wanted = _grams(np.array([word for stretch in stretches for word in stretch], np.uint64))
    written = _grams(experience.written.astype(np.uint64))
    found = places_among(written, wanted)
    sources = experience.sources[experience.written_rows[found % written.shape[1]]]
    counts = Tally(written.ravel()[found], sources).count(wanted, now[owners // 2])
    (one, two, three), (one_before, two_before, _) = counts, np.roll(counts, 1, axis=1)
    rate = (one + 0.5) / (np.searchsorted(experience.written_rows, now)[owners // 2] + 100)
    pair_rate = (two + 4 * rate) / (one_before + 4)
    full_rate = (three + 2 * pair_rate) / (two_before + 2)
    has_history = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners] >= 2

    def after_and_before(values: Floats) -> Floats:
        return np.bincount(owners, values * has_history).reshape(-1, 2).T.astype(float)

    fit, words, unseen, strange, novel = map(
        after_and_before, (np.log(full_rate / rate), np.log(rate), *(counts == 0))
    )
    return {
        "fit": np.tanh((fit[0] - fit[1]) / 8) * 2,
        "commoner words": np.tanh((words[0] - words[1]) / 12) * 2,
        "new pairs": np.minimum(strange[0], 3),
        "old pairs unseen": np.minimum(strange[1], 3),
        "new triples": np.clip(novel[0] - novel[1], -3, 3) / 2,
        "unseen words": np.clip(unseen[0] - unseen[1], -1, 1),
    }


@lru_cache(maxsize=1 << 16)
def _word_hash(word: str) -> int:
    return hash_value(describe("", word)[0][View.WORD])


def _grams(words: Ints) -> Ints:
    """Key the last one, two and three words at each place."""
    grams = words * _GRAM_WEIGHTS[:, None]
    grams[2, 2:] = grams[2, :-2].copy()
    grams[1, 1:] = grams[1, :-1].copy()
    grams[1] += grams[0]
    grams[2] += grams[1]
    return grams
