"""Changes of ending, which carry an edit over to words that training never showed."""

from rapidfuzz.distance import Prefix

from fairseq_pepe.text.tokeniser import Tokeniser

Ending = tuple[str, str]
"""The letters that a piece loses at its end, and those that it gains."""

_LONGEST_ENDING = 3
# Counted in bytes, since one syllable or ideograph says as much as several letters.
_SHORTEST_STEM = 3


def ending_between(tokeniser: Tokeniser, old: int, new: int) -> Ending | None:
    """Return the change of ending that turns one piece into the other, if they share a stem."""
    if old == new or max(old, new) >= tokeniser.backbone_size:
        return None
    before, after = tokeniser.pieces[old], tokeniser.pieces[new]
    shared = Prefix.similarity(before, after)
    lost, gained = before[shared:], after[shared:]
    if max(len(lost), len(gained)) > _LONGEST_ENDING:
        return None
    stem_bytes = len(tokeniser.spelling(old).encode()) - len(lost.encode())
    return (lost, gained) if stem_bytes >= _SHORTEST_STEM else None


def with_ending(tokeniser: Tokeniser, old: int, ending: Ending) -> int | None:
    """Return the piece that a change of ending makes of `old`, if the vocabulary has it."""
    lost, gained = ending
    new = tokeniser.ids.get(tokeniser.pieces[old].removesuffix(lost) + gained)
    return new if new is not None and ending_between(tokeniser, old, new) == ending else None
