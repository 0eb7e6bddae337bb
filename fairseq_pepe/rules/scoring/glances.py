"""How likely a candidate that is too unsure to be made is to help as a suggestion.

An edit must be kept as it stands, but a suggestion need only bring the text nearer to what the user
wants. So a longer one does better than its score says, and a habit that scores low does worse.
The weights are those of a logistic fit to the unsure candidates in the valid rows of six sets.
"""

import numpy as np

from fairseq_pepe.rules.counting.arrays import Floats
from fairseq_pepe.rules.counting.contexts import ANYWHERE
from fairseq_pepe.rules.scoring.calibration import LEAST_SCORE, MIXED_DISCOUNT, Calibration
from fairseq_pepe.rules.scoring.features import FEATURES, MIXED
from fairseq_pepe.rules.scoring.trials import Cases

_BIAS, _FITTED, _HABIT, _RECORD, _SIZE = -0.16, 0.66, 0.28, 0.25, 0.84
_SPACING = -1.0
"""A space saves little more than the glance that it costs."""
_LATELY = 10
"""A rule that is taken at half of its chances, and within so many sources, goes by that alone."""


def glance_scores(cases: Cases, calibration: Calibration, scores: Floats, now: int) -> Floats:
    """Return log-odds, none of them as high as an edit's. `now` counts the sources so far."""
    fitted = cases.features @ calibration.weights
    # A mixed record is held against an edit, but it is just what suggestions are for.
    waived = MIXED_DISCOUNT * cases.features[:, FEATURES.index(MIXED)]
    took, met = cases.evidence.took[:, ANYWHERE], cases.evidence.met[:, ANYWHERE]
    share = took / (np.maximum(met, took) + 2)
    odds = (
        _BIAS
        + _FITTED * (fitted + waived)
        + _HABIT * (scores - fitted)
        + _RECORD * np.log(share)
        + _SIZE * cases.features[:, FEATURES.index("size")]
        + _SPACING * cases.features[:, FEATURES.index("spaces only")]
    )
    is_current = (took > 1) & (2 * took >= met) & (now - cases.evidence.took_in[:, 0] <= _LATELY)
    odds = np.where(is_current, np.maximum(odds, np.log(share / (1 - share))), odds)
    return np.minimum(odds, LEAST_SCORE - 0.05)
