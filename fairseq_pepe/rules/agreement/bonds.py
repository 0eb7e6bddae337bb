"""Learning, from a user's past edits of one word, which other word changes with it.

Say that they changed "Sie" to "du" in these clauses:

    Kaufen Sie das        -> Kaufst du das
    Sie haben Recht       -> Du hast Recht
    wenn Sie das machen   -> wenn du das machst

Each time, another word changed its form and came to end in "t". That is the *partner*, and "du" is
only half an edit without one. The clauses also show where to look for it: first just before, then
just after, and then last. The partner can also be one and the same swap: "Sie" -> "du" is that of
"haben" -> "hast".
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from fairseq_pepe.rules.agreement.clauses import SLOTS, Spot, look, spots, swaps_between
from fairseq_pepe.text.words import WordList

Swap = tuple[str, str]
"""A word and the one that takes its place, both in lower case."""

LEAST_CLAUSES = 2
_USUAL_SHARE, _WORTH_A_LIST = 0.7, 0.2
_LEAST_SLOT_RATE = 0.7
_MOST_ANALOGIES = 2


class Clause(NamedTuple):
    """One in which the user made the edit."""

    spot: Spot
    others: dict[int, Swap]
    """The other swaps in it, by their places."""


@dataclass(frozen=True)
class Bond:
    words: WordList | None
    only: Swap | None = None
    """The partner, if it is always the same swap."""
    last_letters: tuple[str, str] = ("", "")
    """Otherwise, the letter that a partner ends in before it changes, or the one after."""
    partners: dict[str, str] = field(default_factory=dict)
    slots: tuple[str, ...] = ()
    """Where to look for the partner, in order."""
    alone: frozenset[str] = frozenset()
    """The neighbours beside which the word has needed no partner."""

    def is_partner(self, old: str, new: str) -> bool:
        old, new = old.lower(), new.lower()
        if self.only:
            return (old, new) == self.only
        has_letters = old.endswith(self.last_letters[0]) and new.endswith(self.last_letters[1])
        return has_letters and is_inflection(old, new, self.words)

    def guesses(self, word: str) -> list[str]:
        """Change a word's ending as the partners that end most like it were changed."""
        endings: Counter[Swap] = Counter()
        for old, new in () if self.only else self.partners.items():
            kept, shared = Prefix.similarity(old, new), Postfix.similarity(old, word)
            if shared and len(word) - 1 > len(old) - kept <= shared:
                endings[old[kept:], new[kept:]] += 8**shared
        best = (pair for pair, _ in endings.most_common(_MOST_ANALOGIES))
        return [word.removesuffix(old) + new for old, new in best]


def is_inflection(old: str, new: str, words: WordList | None) -> bool:
    is_alike = 2 * Prefix.similarity(old, new) >= max(len(old), len(new))
    return is_alike or bool(words and words.are_forms(old, new))


def may_be_partner(spot: Spot, place: int) -> bool:
    """A capital inside a clause marks a name or a noun, which leads and does not follow."""
    return not place or not spot.words[place][0].isupper()


def find_clauses(rows: Sequence[tuple[str, str]], swap: Swap, *, alike: bool) -> Iterator[Clause]:
    """Find the swap in each (mt, pe). With `alike`, any change of the same last letters does."""
    for mt, pe in rows:
        new_words, where = swaps_between(mt, pe), spots(mt)
        made = {
            start: (where[start].words[where[start].place].lower(), new.lower())
            for start, new in new_words.items()
            if start in where
        }
        for start, (old, new) in made.items():
            is_alike = (old[-1], new[-1]) == (swap[0][-1], swap[1][-1])
            if (old, new) == swap or (alike and is_alike and is_inflection(old, new, None)):
                starts = enumerate(where[start].starts)
                others = {n: made[at] for n, at in starts if made.get(at, (old, new)) != (old, new)}
                yield Clause(where[start], others)


@lru_cache(256)
def find_bond(
    rows: tuple[tuple[str, str], ...], swap: Swap, words: WordList | None, *, alike: bool
) -> Bond | None:
    """Return None where the swap usually stands alone."""
    clauses = list(find_clauses(rows, swap, alike=alike))
    if len(clauses) < LEAST_CLAUSES:
        return None
    kinds = list(_kinds(clauses, None))
    # Opening a word list is slow, and only irregular forms need it.
    if words and any(not k.only and _share(k, clauses) >= _WORTH_A_LIST for k in kinds):
        kinds = list(_kinds(clauses, words))
    bond = max(kinds, key=lambda kind: _share(kind, clauses), default=None)
    if bond is None or _share(bond, clauses) < _USUAL_SHARE:
        return None
    found = Counter(s for clause in clauses for s in clause.others.values() if bond.is_partner(*s))
    bond = replace(bond, partners=dict(swap for swap, _ in found.most_common()[::-1]))
    beside: dict[bool, set[str]] = {False: set(), True: set()}
    for clause in clauses:
        beside[_has_partner(bond, clause)].update(clause.spot.neighbours)
    alone = frozenset(neighbour for neighbour in beside[False] - beside[True] if neighbour.strip())
    return replace(bond, slots=tuple(_slots(bond, clauses)), alone=alone)


def _kinds(clauses: Sequence[Clause], words: WordList | None) -> Iterator[Bond]:
    """Yield the commonest kind of change of form, by its new and by its old end, and of swap."""
    swaps = Counter(swap for clause in clauses for swap in {*clause.others.values()})
    forms = [swap for swap in sorted(swaps.elements()) if is_inflection(*swap, words)]
    if forms:
        old, new = (
            Counter(swap[side][-1] for swap in forms).most_common()[0][0] for side in (0, 1)
        )
        yield from (Bond(words, last_letters=letters) for letters in (("", new), (old, "")))
    if swaps:
        yield Bond(words, only=max(sorted(swaps), key=swaps.__getitem__))


def _has_partner(bond: Bond, clause: Clause) -> bool:
    return any(bond.is_partner(*swap) for swap in clause.others.values())


def _share(bond: Bond, clauses: Sequence[Clause]) -> float:
    return sum(_has_partner(bond, clause) for clause in clauses) / len(clauses)


def _slots(bond: Bond, clauses: Sequence[Clause]) -> Iterator[str]:
    """Yield the slot that is most often right, then the best for the clauses left, and so on."""
    outcomes = [{slot: _is_right(bond, slot, clause) for slot in SLOTS} for clause in clauses]

    def rate(slot: str) -> float:
        tries = [outcome[slot] for outcome in outcomes if outcome[slot] is not None]
        return (tries.count(True) + 0.5) / (len(tries) + 1.5)

    while rate(best := max(SLOTS, key=rate)) >= _LEAST_SLOT_RATE:
        yield best
        outcomes = [outcome for outcome in outcomes if outcome[best] is None]


def _is_right(bond: Bond, slot: str, clause: Clause) -> bool | None:
    """Say whether the word that a slot finds was the partner. None means that it finds none."""

    def could_change(place: int) -> bool:
        word, words = clause.spot.words[place].lower(), bond.words
        if bond.only:
            return word == bond.only[0]
        is_formed = (words and words.are_forms(word, guess) for guess in bond.guesses(word))
        return may_be_partner(clause.spot, place) and (word in bond.partners or any(is_formed))

    place = look(slot, clause.spot, could_change)
    if place is None:
        return None
    return place in clause.others and bond.is_partner(*clause.others[place])
