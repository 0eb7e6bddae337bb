"""A word list also has forms that hardly anyone writes, and a rule for an ending stumbles on them.

stimmen -> stimmet   listed, but so is the shorter "stimmt", which is taken instead
werden  -> werdest   listed, but the user writes "wirst", so it is not clear which is meant
"""

from collections.abc import Iterable

from rapidfuzz.distance import Prefix

from fairseq_pepe.text.words import WordList

_ENDING = 2


def common_form(old: str, new: str, written: Iterable[str], words: WordList) -> str | None:
    """Judge `new`, a form of `old` that is not among the user's `written` words, in lower case."""
    stem = Prefix.similarity(old, new)
    # The old ending's first letter may have stayed, as the "e" of "stimmen" has.
    shorter = new[: stem - 1] + new[stem:]
    if 1 < stem < min(len(old), len(new)) and words.are_forms(shorter, old):
        return shorter
    alike = (w for w in written if w[0] == new[0].lower() and w[-_ENDING:] == new[-_ENDING:])
    return None if any(w != old.lower() and words.are_forms(w, old) for w in alike) else new
