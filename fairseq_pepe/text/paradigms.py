"""A word's other forms. A word list only leads from a form to its lemma, so endings are tried."""

from collections.abc import Iterable
from functools import lru_cache

from fairseq_pepe.text.words import WordList


@lru_cache(maxsize=4096)
def other_forms(words: WordList, lemma: str, like: str = "") -> frozenset[str]:
    """Return, in lower case, the forms that differ in a short ending or in one that ends as `like`.

    Those that change within the word, as Buch → Bücher does, are not found.
    """
    entries, letters = words.entries, words.letters
    own = entries.get(lemma)
    short = ["", *letters]
    endings = [*short, *(one + other for one in letters for other in letters)]
    stems = [lemma[:-cut] for cut in (1, 2) if len(lemma) > cut + 1]

    def listed(starts: Iterable[str], ends: Iterable[str]) -> set[str]:
        tried = {start + end for end in ends for start in starts}
        return {word for word in tried if entries.get(word) == own} - {lemma}

    found = listed([lemma, *stems[:1]], endings) | listed(stems[1:], short) if own else set()
    if not found and lemma != lemma.lower():
        return other_forms(words, lemma.lower(), like)
    if own and like and not found:
        found = listed(stems, [end + like[-size:].lower() for size in (1, 2) for end in endings])
    return frozenset(word.lower() for word in found | listed(found, short))
