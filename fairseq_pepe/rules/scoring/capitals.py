"""Giving a rule's first new word the capital that suits its place in the sentence.

"Ihr" -> "dein" was learned inside sentences and "Ihr" -> "Dein" at their starts, yet each matches
in both places.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fairseq_pepe.rules.counting.arrays import Ints
from fairseq_pepe.rules.scoring.candidates import Candidate
from fairseq_pepe.rules.units import View
from fairseq_pepe.text.capitals import capitalise
from fairseq_pepe.text.words import WORD


def with_fitting_capitals(candidates: Sequence[Candidate], takes: Ints) -> list[Candidate]:
    """`takes` says how often each candidate's rule was taken."""
    spellings: dict[tuple[int, int, str], dict[str, int]] = defaultdict(dict)
    words = [_new_word(candidate) for candidate in candidates]
    for candidate, word, count in zip(candidates, words, takes.tolist(), strict=True):
        counts = spellings[candidate.row, candidate.start, word.casefold()]
        counts[word] = max(counts.get(word, 0), count)
    return [
        _fitted(c, word, spellings[c.row, c.start, word.casefold()]) if word else c
        for c, word in zip(candidates, words, strict=True)
    ]


def _new_word(candidate: Candidate) -> str:
    """Return the word that takes the first one's place, unless only its case is meant to change."""
    old, found = candidate.text.units[candidate.start][1], WORD.match(candidate.new)
    is_other = found and candidate.text.is_word(candidate.start)
    return found[0] if found and is_other and found[0].casefold() != old.casefold() else ""


def _fitted(candidate: Candidate, word: str, rivals: dict[str, int]) -> Candidate:
    text, start = candidate.text, candidate.start
    if text.values[start][View.LOWERED]:
        right = capitalise(word, text.has_dotless_i) if word.islower() else word
    elif text.units[start][1][0].isupper():  # The new word's capital may come from a start.
        right = word.lower() if word.istitle() and word.lower() in rivals else word
    else:
        right = max(rivals, key=lambda rival: (rivals[rival], rival == word))
    new = right + candidate.new[len(word) :]
    return candidate if right == word else replace(candidate, new=new)
