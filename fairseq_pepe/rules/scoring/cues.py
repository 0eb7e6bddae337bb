"""Whether src has the words that went with a rule's takes, and not with its passes."""

from collections.abc import Sequence

import numpy as np

from fairseq_pepe.rules.counting.arrays import Floats, Ints
from fairseq_pepe.rules.counting.evidence import Evidence
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.extracting.lessons import SOURCE_BITS, cue_bits

_MOST_CUES = 64
_TELLING_WORD, _TELLING_SHARE = 4, 0.5
"""A word's bytes, and its share of the takes, from which it shows that a rule is meant."""


def weigh_cues(
    experience: Experience, evidence: Evidence, sources: Sequence[str], rows: Ints
) -> dict[str, Floats]:
    """`rows` gives each match's place in `sources`."""
    words = {row: cue_bits(sources[row])[:_MOST_CUES] for row in set(rows.tolist())}
    # Every row ends in padding, so that its maxima do not depend on the others' lengths.
    table = np.full((len(sources), max(map(len, words.values())) + 1), -1)
    for row, found in words.items():
        table[row, : len(found)] = found
    bits = table[rows]  # (match, word)
    took, takes = _showing(experience, evidence.took_in, bits)
    passed, passes = _showing(experience, evidence.passed_in, bits)
    rarity = np.log((len(experience) + 20) / (experience.cue_counts + 1), dtype=np.float32)
    strength, against = took / takes * rarity[bits], passed / np.maximum(passes, 1) * rarity[bits]
    lift = np.log((took + 0.3) / (takes + 0.6)) - np.log((passed + 0.3) / (passes + 0.6))
    lift *= (passes > 0) * (took > 0)
    best = (strength - against).argmax(axis=1)
    missing = _in_every_take(experience, evidence.took_in) * (takes > 1)
    missing[np.nonzero(bits >= 0)[0], bits[bits >= 0]] = 0
    return {
        "cue": strength.max(axis=1) / 2,
        "cue of takes alone": (strength - against).max(axis=1) / 2,
        "cue of passes alone": (against - strength).max(axis=1) / 2,
        "cue's lift": lift[np.arange(len(rows)), best],
        "like the takes": np.log1p(strength.sum(axis=1)),
        "like the passes": np.log1p(against.sum(axis=1)),
        "missing cue": (missing * rarity).max(axis=1) / 2,
    }


def src_supports(experience: Experience, took_in: Ints, src: str) -> bool:
    """Say whether src has a telling word, and one that went with as many takes as any word did."""
    rows = experience.cues(took_in[took_in >= 0])
    counts = np.unpackbits(rows, axis=1, bitorder="little").sum(axis=0)
    most = counts[cue_bits(src, _TELLING_WORD)].max(initial=0)
    return bool(most and most >= max(counts.max(), _TELLING_SHARE * len(rows)) - (len(rows) > 3))


def _showing(experience: Experience, examples: Ints, bits: Ints) -> tuple[Ints, Ints]:
    """Count the examples whose src has each word, and the examples."""
    octets = np.take_along_axis(experience.cues(examples), bits[:, None] >> 3, axis=2)
    shown = (octets >> (bits[:, None] & 7).astype(np.uint8)) & (examples >= 0)[:, :, None]
    return shown.sum(axis=1) * (bits >= 0), (examples >= 0).sum(axis=1, keepdims=True)


def _in_every_take(experience: Experience, took_in: Ints) -> Ints:
    filters = experience.cues(np.where(took_in < 0, took_in[:, :1], took_in))
    common = np.bitwise_and.reduce(filters, axis=1)
    return np.unpackbits(common, axis=1, count=SOURCE_BITS, bitorder="little")
