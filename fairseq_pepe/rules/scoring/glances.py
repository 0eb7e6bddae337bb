"""How likely a candidate that is too unsure to be made is to help as a suggestion."""

import numpy as np

from fairseq_pepe.rules.counting.arrays import Floats
from fairseq_pepe.rules.scoring.trials import Cases


def glance_scores(cases: Cases, scores: Floats) -> Floats:
    """Return log-odds. A rule's plain record is a floor, once it rests on several takes."""
    took, met = cases.evidence.took[:, 0], cases.evidence.met[:, 0]
    rate = np.clip((took - 1) / (np.maximum(met, took) + 3), 0.01, 0.7)
    return np.maximum(scores, np.log(rate / (1 - rate)))
