"""Whether the user has written an edit's new words beside these neighbours, or its old ones."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fairseq_pepe.rules.counting.arrays import Floats, Ints
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.scoring.candidates import Candidate
from fairseq_pepe.rules.units import View, describe, hash_value


def weigh_fluency(
    experience: Experience, candidates: Sequence[Candidate], now: Ints
) -> dict[str, Floats]:
    """Read each edit's stretch of text, after and before, with a trigram model of pe."""
    stretches = []
    for candidate in candidates:
        units, start, end = candidate.text.units, candidate.start, candidate.end
        for middle in (candidate.new_units, units[start:end]):
            stretch = units[max(start - 2, 0) : start] + middle + units[end : end + 2]
            stretches.append([_word_hash(word) for _, word in stretch])
    lengths = np.array([len(stretch) for stretch in stretches])
    owners = np.repeat(np.arange(len(stretches)), lengths)
    hashes = np.array([word for stretch in stretches for word in stretch], np.uint64)
    counts = experience.written_counts(hashes, now[owners // 2])
    (one, two, three), (one_before, two_before, _) = counts, np.roll(counts, 1, axis=1)
    rate = (one + 0.5) / (experience.words_written(now)[owners // 2] + 100)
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
