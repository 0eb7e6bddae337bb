"""TER, BLEU, chrF and exact matches, from sacreBLEU."""

from collections.abc import Sequence
from functools import lru_cache

from sacrebleu.metrics import BLEU, CHRF, TER

from fairseq_pepe.text.diffs import word_distance

_TER = TER(case_sensitive=True)
_SLOW_WORDS, _SLOW_EDITS = 100, 40


@lru_cache(maxsize=1 << 16)
def ter_counts(text: str, reference: str) -> tuple[int, int]:
    """Return TER's edits and the reference's words. A corpus's TER is the ratio of their sums."""
    if text == reference:
        return 0, len(reference.split())
    score = _TER.sentence_score(text, [reference])
    return int(score.num_edits), int(score.ref_length)


def ter_from_counts(edits: float, words: float) -> float:
    return 100 * edits / words if words else 100.0 * (edits > 0)


def corpus_ter(texts: Sequence[str], references: Sequence[str]) -> float:
    counts = [ter_counts(*pair) for pair in zip(texts, references, strict=True)]
    return ter_from_counts(sum(edits for edits, _ in counts), sum(words for _, words in counts))


def exact_share(texts: Sequence[str], references: Sequence[str]) -> float:
    """Return the percentage of texts that equal their reference."""
    return 100 * sum(a == b for a, b in zip(texts, references, strict=True)) / len(texts)


def is_slow_for_ter(text: str, reference: str) -> bool:
    """Say whether TER's search for shifts may take many seconds on this pair."""
    return len(reference.split()) > _SLOW_WORDS and word_distance(text, reference) > _SLOW_EDITS


class Scorer:
    def __init__(self) -> None:
        # `force` silences a warning about tokenised text, which post-edits may well be.
        self._bleu, self._chrf = BLEU(force=True), CHRF()

    def score(self, texts: Sequence[str], references: Sequence[str]) -> dict[str, float]:
        return {
            "ter": corpus_ter(texts, references),
            "bleu": self._bleu.corpus_score(texts, [references]).score,
            "chrf": self._chrf.corpus_score(texts, [references]).score,
            "exact": exact_share(texts, references),
        }

    def signatures(self) -> dict[str, str]:
        """Describe how the scores were computed. Call it after `score`."""
        _TER.sentence_score("", [""])  # sacreBLEU signs only a metric that it has run.
        metrics = {"ter": _TER, "bleu": self._bleu, "chrf": self._chrf}
        return {name: str(metric.get_signature()) for name, metric in metrics.items()}
