"""A word's clause, and the edits that put one word for another."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

from fairseq_pepe.text.diffs import UNSPACED, edits_between
from fairseq_pepe.text.segments import Edit

WORD = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
_CLAUSE = regex.compile(r"[^\p{Term}()\n…–—]+")
_ASKS = regex.compile(r"\P{STerm}{0,400}+[?？؟]").match
_LONGEST_CLAUSE = 40


class Spot(NamedTuple):
    """A word, as the one at `place` among the `words` of its clause, which begin at `starts`."""

    words: tuple[str, ...]
    starts: tuple[int, ...]
    place: int
    asks: bool
    """Whether its sentence is a question."""

    @property
    def start(self) -> int:
        return self.starts[self.place]

    @property
    def others(self) -> list[int]:
        return [place for place in range(len(self.words)) if place != self.place]

    @property
    def neighbours(self) -> tuple[str, str]:
        padded = ["", *self.words, ""]
        return f"{padded[self.place].lower()} ", f" {padded[self.place + 2].lower()}"


@lru_cache(1 << 10)
def spots(text: str) -> dict[int, Spot]:
    """Map each word's offset to its spot. A clause is what lies between two marks."""
    found: dict[int, Spot] = {}
    for clause in _CLAUSE.finditer(text):
        every = list(WORD.finditer(text, *clause.span()))
        asks = bool(_ASKS(text, clause.end()))
        for first in range(0, len(every), _LONGEST_CLAUSE):
            part = every[first : first + _LONGEST_CLAUSE]
            words, starts = tuple(w[0] for w in part), tuple(w.start() for w in part)
            found |= {start: Spot(words, starts, place, asks) for place, start in enumerate(starts)}
    return found


def word_swaps(mt: str, edits: Iterable[Edit]) -> dict[int, str]:
    """Of the edits that put one word for another, map each one's offset to the new word."""
    return {
        edit.start: edit.text
        for edit in edits
        if WORD.fullmatch(edit.text)
        and WORD.fullmatch(old := mt[edit.start : edit.end])
        and old.lower() != edit.text.lower()
    }


@lru_cache(1 << 12)
def swaps_between(mt: str, pe: str) -> dict[int, str]:
    return word_swaps(mt, edits_between(mt, pe))
