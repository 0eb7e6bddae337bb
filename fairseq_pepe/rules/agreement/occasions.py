"""Whether a clause is one in which the user makes a swap at all.

"Sie" becomes "du" in "Kommen Sie?", but is dropped in "Kommen Sie!", and becomes "dich" after
"für". A rule's contexts are the words beside it, so they show neither the question nor the verb.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fairseq_pepe.rules.agreement.clauses import Spot
from fairseq_pepe.rules.counting.arrays import Floats
from fairseq_pepe.rules.scoring.logistic import chances, fit_logistic

_STIFFNESS, _FIRST_ODDS = 0.3, 2.0


class Occasion(NamedTuple):
    spot: Spot
    follows: bool
    """Whether the word just before could be its partner."""


@dataclass(frozen=True)
class Occasions:
    weights: Floats
    record: Counter[tuple[str, bool]]
    """How often the swap was made beside each neighbour, and how often not."""

    @classmethod
    def fit(cls, occasions: Sequence[Occasion], is_made: Sequence[bool]) -> Self:
        pairs = list(zip(occasions, is_made, strict=True))
        record = Counter((word, made) for each, made in pairs for word in each.spot.neighbours)
        table = np.array([_describe(each, record, made) for each, made in pairs])
        prior = _FIRST_ODDS * (np.arange(table.shape[1]) == 0)
        stiffness, weights = np.full(len(prior), _STIFFNESS), np.ones(len(table))
        return cls(fit_logistic(table, np.array(is_made), weights, prior, stiffness), record)

    def chance(self, occasion: Occasion) -> float:
        return float(chances(np.array(_describe(occasion, self.record)) @ self.weights))


def _describe(
    occasion: Occasion, record: Counter[tuple[str, bool]], own: bool | None = None
) -> list[float]:
    """`own` is this occasion's part in the record, which is left out."""

    def odds(word: str) -> float:
        made, other = (record[word, outcome] - (outcome == own) + 1 for outcome in (True, False))
        return math.log(made / other)

    spot, follows = occasion
    tells = follows and not spot.asks
    return [
        *(1, spot.words[spot.place].islower(), spot.place == 0, spot.asks),
        *(follows, tells, tells and spot.place == 1),
        *map(odds, spot.neighbours),
    ]
