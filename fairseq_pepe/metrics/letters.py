"""Simulating a typist, to count the keys that completion could save. That is not time saved.

    mt   Das Handy klingelt.
    pe   Das Mobiltelefon klingelt.

The typist types each word or mark of pe that the word diff does not keep. After any of its letters,
or before the first, one key takes the top offer if it is that word. If that happens after "Mo",
three keys have written twelve letters, and nine are saved.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fairseq_pepe.metrics.effort import WORD
from fairseq_pepe.text.diffs import differences


class Letters(NamedTuple):
    typed: int = 0
    saved: int = 0


def typed_spans(mt: str, pe: str) -> Iterator[tuple[int, int]]:
    words = list(WORD.finditer(pe))
    for _, _, first, end in differences(WORD.findall(mt), [word[0] for word in words]):
        yield from (word.span() for word in words[first:end])


def count_letters(mt: str, pe: str, complete: Callable[[str], Sequence[str]]) -> Letters:
    """`complete` is given the text before the caret, and nothing of what follows."""
    typed = saved = 0
    for start, end in typed_spans(mt, pe):
        carets = range(start, end - 1)
        taken = next((at for at in carets if [*complete(pe[:at])[:1]] == [pe[start:end]]), end - 1)
        typed, saved = typed + end - start, saved + end - 1 - taken
    return Letters(typed, saved)
