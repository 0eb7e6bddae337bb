"""Greedy decoding, over any runtime that can encode and score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from fairseq_pepe.search.sources import Source

# Enough to skip all of mt and write something as long again.
STEPS_PER_PIECE, SPARE_STEPS = 2, 16


class Decoding(Protocol):
    """A batch of sources, encoded once."""

    def best_next(
        self, rows: list[int], prefixes: list[list[int]]
    ) -> tuple[list[int], list[float]]:
        """Return each prefix's likeliest next piece and its log-probability.

        Each call extends the prefixes of the last by one piece; `rows` says which go on.
        """

    def score(self, rows: list[int], outputs: list[list[int]]) -> list[float]:
        """Return the log-probability of a whole output, end included, for each of these rows."""


@dataclass
class Hypothesis:
    pieces: list[int]
    log_probability: float = 0.0
    finished: bool = False


def output_limit(source_length: int) -> int:
    return STEPS_PER_PIECE * source_length + SPARE_STEPS


def greedy_search(decoding: Decoding, sources: Sequence[Source], end: int) -> list[Hypothesis]:
    hypotheses = [Hypothesis([]) for _ in sources]
    limits = [output_limit(max(len(source.src), len(source.mt))) for source in sources]
    rows = list(range(len(sources)))
    while rows:
        pieces, scores = decoding.best_next(rows, [hypotheses[row].pieces for row in rows])
        for row, piece, score in zip(rows, pieces, scores, strict=True):
            hypotheses[row].log_probability += score
            hypotheses[row].finished = piece == end
            if piece != end:
                hypotheses[row].pieces.append(piece)
        rows = [
            r for r in rows if not hypotheses[r].finished and len(hypotheses[r].pieces) < limits[r]
        ]
    return hypotheses
