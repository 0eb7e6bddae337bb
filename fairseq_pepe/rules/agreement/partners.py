"""Making an edit whole: adding its partner's change, or finding that it has none here."""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import product

from fairseq_pepe.rules.agreement.bonds import (
    Bond,
    Swap,
    find_bond,
    is_inflection,
    may_be_partner,
)
from fairseq_pepe.rules.agreement.clauses import Spot, look
from fairseq_pepe.rules.rule import Rule, ending_rule
from fairseq_pepe.rules.spelling import Speller
from fairseq_pepe.text.segments import Edit
from fairseq_pepe.text.words import WordList

RowsTaking = Callable[[list[Rule]], tuple[tuple[str, str], ...]]
"""Returns mt and pe of the latest rows that took any of these rules."""

_ENOUGH_ROWS = 3
_ENDING_SIZES = (1, 2, 3)


def bond_of(swap: Swap, rows_taking: RowsTaking, words: WordList | None) -> Bond | None:
    """A word that the user has seldom inflected behaves as others that they inflected alike."""
    old, new = swap
    cases = product(*((word, word.capitalize()) for word in swap))
    rows = rows_taking([Rule(*pair) for pair in cases])
    if alike := len(rows) < _ENOUGH_ROWS and is_inflection(old[:-1], new[:-2] or new, None):
        sizes = product(_ENDING_SIZES, repeat=2)
        rows += rows_taking([ending_rule(old[-lost:], new[-added:]) for lost, added in sizes])
    return find_bond(tuple(dict.fromkeys(rows)), swap, words, alike=alike)


def needs_partner(bond: Bond, spot: Spot, swaps: Mapping[int, str]) -> bool:
    """`swaps` has the new word at each offset that changes along with this one."""
    others = [(w, at) for n, (w, at) in enumerate(zip(*spot[:2], strict=True)) if n != spot.place]
    if any(at in swaps and bond.is_partner(word, swaps[at]) for word, at in others):
        return False
    if bond.only:
        return any(word.lower() == bond.only[0] for word, _ in others)
    return bool(others) and bond.alone.isdisjoint(spot.neighbours)


def find_partner(
    bond: Bond, spot: Spot, offered: Mapping[int, list[str]], speller: Speller
) -> Edit | None:
    """`offered` has the words that other proposals would write at each offset, the best first."""

    @cache
    def new_form(place: int) -> str | None:
        word = spot.words[place]
        if not (bond.only or may_be_partner(spot, place)):
            return None
        proposed = (
            new for new in offered.get(spot.starts[place], ()) if bond.is_partner(word, new)
        )
        if new := next(proposed, None):
            return new
        if not bond.only and (new := bond.partners.get(word.lower())):
            return new.capitalize() if word.istitle() else new
        return next(filter(None, (speller.inflected(word, g) for g in bond.guesses(word))), None)

    for slot in bond.slots:
        if (place := look(slot, spot, new_form)) is not None:
            start = spot.starts[place]
            return Edit(start, start + len(spot.words[place]), new_form(place) or "")
    return None
