"""Learning, from a user's past edits of one word, which other word changes with it.

Say that they changed "Sie" to "du" in these clauses:

    Kaufen Sie das        -> Kaufst du das
    Sie haben Recht       -> Du hast Recht
    wenn Sie das machen   -> wenn du das machst

Each time, another word changed its form and came to end in "t". That is the *partner*, and "du" is
only half an edit without one. The partner can also be one and the same swap: "Sie" -> "du" is
that of "haben" -> "hast".
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from fairseq_pepe.rules.agreement.clauses import Spot, spots, swaps_between
from fairseq_pepe.rules.agreement.occasions import Occasion, Occasions
from fairseq_pepe.rules.agreement.places import Choice, Places
from fairseq_pepe.rules.scoring.calibration import LEAST_CONFIDENCE
from fairseq_pepe.text.words import WordList

Swap = tuple[str, str]
"""A word and the one that takes its place, both in lower case."""

LEAST_CLAUSES = 2
_USUAL_SHARE, _WORTH_A_LIST = 0.7, 0.2
_ALIKE = 0.6
_MOST_ANALOGIES, _FAINTEST_ANALOGY = 2, 0.25


class Clause(NamedTuple):
    """One in which the user could have made the edit."""

    spot: Spot
    others: dict[int, Swap]
    """The other swaps in it, by their places."""
    is_made: bool


@dataclass(frozen=True)
class Bond:
    words: WordList | None
    only: Swap | None = None
    """The partner, if it is always the same swap."""
    last_letters: tuple[str, str] = ("", "")
    """Otherwise, the letter that a partner ends in before it changes, or the one after."""
    partners: dict[str, str] = field(default_factory=dict)
    places: Places | None = None
    occasions: Occasions | None = None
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
        best = endings.most_common(_MOST_ANALOGIES)
        plain = (pair for pair, weight in best if weight >= _FAINTEST_ANALOGY * best[0][1])
        return [word.removesuffix(old) + new for old, new in plain]

    def suits(self, spot: Spot) -> bool:
        """Say whether the user makes the swap in clauses like this one."""
        return not self.occasions or self.occasions.chance(self.occasion(spot)) >= LEAST_CONFIDENCE

    def occasion(self, spot: Spot) -> Occasion:
        return Occasion(spot, spot.place > 0 and self.may_change(spot, spot.place - 1))

    def may_change(self, spot: Spot, place: int) -> bool:
        """Say whether a word of the clause could be the partner, whatever its new form would be."""
        word = spot.words[place]
        if self.only:
            return word.lower() == self.only[0]
        if place and word[0].isupper():  # A name or a noun leads, and does not follow.
            return False
        word, words = word.lower(), self.words
        guesses = (not words or words.are_forms(word, guess) for guess in self.guesses(word))
        return word in self.partners or any(guesses)


def is_inflection(old: str, new: str, words: WordList | None) -> bool:
    shared = Prefix.similarity(old, new)
    is_alike = 2 * shared >= max(len(old), len(new)) or (
        shared > 0 and Indel.normalized_similarity(old, new, processor=str.casefold) >= _ALIKE
    )
    return is_alike or bool(words and words.are_forms(old, new))


def find_clauses(rows: Sequence[tuple[str, str]], swap: Swap, *, alike: bool) -> Iterator[Clause]:
    """Find its chances in each (mt, pe). With `alike`, any change of the same last letters does."""
    for mt, pe in rows:
        new_words, where = swaps_between(mt, pe), spots(mt)
        made = {
            start: (where[start].words[where[start].place].lower(), new.lower())
            for start, new in new_words.items()
            if start in where
        }
        for start, spot in where.items():
            word = spot.words[spot.place].lower()
            own = old, new = made.get(start, (word, word))
            is_alike = old != new and (old[-1], new[-1]) == (swap[0][-1], swap[1][-1])
            is_made = own == swap or (alike and is_alike and is_inflection(old, new, None))
            if is_made or word == swap[0]:
                others = {
                    n: made[at] for n, at in enumerate(spot.starts) if made.get(at, own) != own
                }
                yield Clause(spot, others, is_made)


@lru_cache(256)
def find_bond(
    rows: tuple[tuple[str, str], ...], swap: Swap, words: WordList | None, *, alike: bool
) -> Bond | None:
    """Return None where the swap usually stands alone."""
    every = list(find_clauses(rows, swap, alike=alike))
    clauses = [clause for clause in every if clause.is_made]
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
    choices = [choice for clause in clauses if (choice := _choice(bond, clause)).possible]
    occasions = Occasions.fit([bond.occasion(c.spot) for c in every], [c.is_made for c in every])
    return replace(bond, places=Places.fit(choices), occasions=occasions, alone=alone)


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


def _choice(bond: Bond, clause: Clause) -> Choice:
    spot = clause.spot
    changed = {n for n, swap in clause.others.items() if bond.is_partner(*swap)}
    return Choice(
        spot, [n for n in spot.others if n in changed or bond.may_change(spot, n)], changed
    )
