"""Flags that take a number within limits."""

import argparse
from collections.abc import Callable
from contextlib import suppress


def within(kind: type[int] | type[float], low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with suppress(ValueError):
            if low <= kind(text) <= high:
                return kind(text)
        noun = "whole number" if kind is int else "number"
        raise argparse.ArgumentTypeError(f"give a {noun} from {low:,} to {high:,}")

    return parse
