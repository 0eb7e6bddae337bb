"""Which word of a clause is the partner, learned from where partners stood before.

In "wenn Sie das machen müssen" both verbs could change with "Sie". A small logistic model weighs
each by its place, and by how often that very word has changed or stayed in the user's clauses.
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

_STIFFNESS = 0.5


class Choice(NamedTuple):
    """A clause's words that could have changed with the one at `spot`, and those that did."""

    spot: Spot
    possible: list[int]
    changed: set[int]


@dataclass(frozen=True)
class Places:
    weights: Floats
    record: Counter[tuple[str, bool]]
    """How often each word changed, and how often it stayed."""

    @classmethod
    def fit(cls, choices: Sequence[Choice]) -> Self:
        record = sum(map(_record, choices), Counter())
        # Each clause is described by the record of the others, as a new one will be.
        table = np.vstack([_describe(c.spot, c.possible, record, _record(c)) for c in choices])
        changed = np.array([place in c.changed for c in choices for place in c.possible])
        prior = np.zeros(table.shape[1])
        weights = fit_logistic(table, changed, np.ones(len(table)), prior, prior + _STIFFNESS)
        return cls(weights, record)

    def chances(self, spot: Spot, possible: list[int]) -> dict[int, float]:
        """Return how likely the word at each of these places is to change."""
        if not possible:
            return {}
        table = _describe(spot, possible, self.record, Counter())
        return dict(zip(possible, chances(table @ self.weights).tolist(), strict=True))


def _record(choice: Choice) -> Counter[tuple[str, bool]]:
    return Counter((choice.spot.words[n].lower(), n in choice.changed) for n in choice.possible)


def _describe(
    spot: Spot,
    possible: list[int],
    record: Counter[tuple[str, bool]],
    own: Counter[tuple[str, bool]],
) -> Floats:
    def odds(place: int) -> float:
        keys = ((spot.words[place].lower(), changed) for changed in (True, False))
        changed, stayed = (record[key] - own[key] + 0.5 for key in keys)
        return math.log(changed / stayed)

    here, last = spot.place, len(spot.words) - 1
    words = {place: odds(place) for place in possible}
    return np.array(
        [
            (
                1,
                *(place == here - 1, place == here + 1, place == last, place < here),
                *(place == here + 1 and not here, place == last and not here),
                *(place != near and near in words for near in (here - 1, here + 1)),
                place == here + 1 and place != last and last in words,
                place + 1 in words,
                len(possible) == 1,
                words[place],
                max((odds for other, odds in words.items() if other != place), default=0),
            )
            for place in possible
        ],
        float,
    )
