"""Scoring the candidates, with one hidden layer whose weights scripts/fit_completion.py fits."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from fairseq_pepe.assist.completion.usage import Floats

WEIGHTS = Path(__file__).with_name("weights.json")


def chances(features: Mapping[str, Floats]) -> Floats:
    """Return how likely each candidate is the word. The rest is the chance that none is."""
    names, first, bias, second = _weights()
    hidden = np.maximum(np.array([features[name] for name in names], float).T @ first + bias, 0)
    odds = np.exp(np.minimum(hidden @ second, 50))
    return odds / (1 + odds.sum())


@cache
def _weights() -> tuple[list[str], Floats, Floats, Floats]:
    weights = json.loads(WEIGHTS.read_text("utf-8"))
    bias, second = weights.pop("bias"), weights.pop("output")
    return list(weights), np.array([*weights.values()]), np.array(bias), np.array(second)
