"""Logistic regression that is pulled towards given weights, which scikit-learn's is not."""

import numpy as np

from fairseq_pepe.rules.counting.arrays import Flags, Floats

_MOST_STEPS, _SETTLED = 10, 0.02


def fit_logistic(
    features: Floats, is_good: Flags, weights: Floats, prior: Floats, stiffness: Floats
) -> Floats:
    """Fit by damped Newton steps. `stiffness` says how firmly each weight holds to its `prior`."""

    def loss(guess: Floats) -> float:
        errors = np.logaddexp(0, np.where(is_good, -1, 1) * (features @ guess))
        return float(weights @ errors + stiffness @ (guess - prior) ** 2 / 2)

    fitted = prior.copy()
    for _ in range(_MOST_STEPS):
        likely = chances(features @ fitted)
        slope = features.T @ (weights * (likely - is_good)) + stiffness * (fitted - prior)
        step = np.linalg.solve(_curvature(features, weights, likely, stiffness), slope)
        fitted = min((fitted - share * step for share in (1, 0.3, 0.05)), key=loss)
        if np.abs(step).max() < _SETTLED:
            break
    return fitted


def held_out_scores(
    features: Floats, is_good: Flags, weights: Floats, fitted: Floats, stiffness: Floats
) -> Floats:
    """Score each example as a fit without it would, to within one Newton step.

    A fit flatters its own examples, and most where they are few.
    """
    scores = features @ fitted
    likely = chances(scores)
    spread = np.linalg.inv(_curvature(features, weights, likely, stiffness))
    pull = weights * ((features @ spread) * features).sum(axis=1)
    return scores + pull * (likely - is_good) / (1 - pull * likely * (1 - likely))


def chances(scores: Floats) -> Floats:
    return (1 + np.tanh(scores / 2)) / 2


def _curvature(features: Floats, weights: Floats, likely: Floats, stiffness: Floats) -> Floats:
    scaled = features * np.sqrt(weights * likely * (1 - likely))[:, None]
    return scaled.T @ scaled + np.diag(stiffness)
