"""Making an edit whole: adding its partner's change, or finding that it has none here.

With a user who changes "Sie" to "du", and the verb with it:

    proposed                        in                          becomes
    Sie -> du                       wenn Sie das machen         that, and machen -> machst
    Sie -> du                       für Sie und Anna            nothing: no verb is found
    machen -> machst                wenn wir das machen         nothing: it needs "Sie"
    machen -> machst                wenn Sie das machen müssen  nothing: "Sie" goes with "müssen"
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product

from fairseq_pepe.rules.agreement.bonds import (
    Bond,
    Swap,
    find_bond,
    is_inflection,
)
from fairseq_pepe.rules.agreement.clauses import Spot
from fairseq_pepe.rules.rule import Rule, ending_rule
from fairseq_pepe.rules.spelling import Speller
from fairseq_pepe.text.capitals import capitalise
from fairseq_pepe.text.segments import Edit
from fairseq_pepe.text.words import WordList

RowsTaking = Callable[[list[Rule]], tuple[tuple[str, str], ...]]
"""Returns mt and pe of the latest rows that took any of these rules."""

_LIKELY, _UNLIKELY = 0.65, 0.35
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


@dataclass(frozen=True)
class Partners:
    """Finds partners in one segment."""

    bond_of: Callable[[Swap], Bond | None]
    speller: Speller
    offered: Mapping[int, list[str]]
    """The words that any proposal would write at each offset, the best first."""

    def needed(self, spot: Spot, new: str, swaps: Mapping[int, str]) -> list[Edit] | None:
        """Return what must change along with the word at `spot`, or None if that is not known.

        `swaps` has the new word at each offset that changes along with it already.
        """
        bond = self.bond_of((spot.words[spot.place].lower(), new.lower()))
        if bond is None:
            return []
        if bond.only and self._is_left_out(bond.only, spot):
            return None
        if not (bond.only or bond.suits(spot)):
            return None
        if _has_partner(bond, spot, swaps):
            return []
        chances = self._chances(bond, spot)
        place = max(chances, key=chances.__getitem__, default=None)
        if place is None or chances[place] < _UNLIKELY:
            return None if spot.others and bond.alone.isdisjoint(spot.neighbours) else []
        start, word = spot.starts[place], spot.words[place]
        form = self._new_form(bond, start, word) if chances[place] >= _LIKELY else None
        return [Edit(start, start + len(word), form)] if form else None

    def is_whole(self, spot: Spot, swaps: Mapping[int, str]) -> bool:
        """Say whether the word at `spot` is known to have a partner, and has it among `swaps`."""
        bond = self.bond_of((spot.words[spot.place].lower(), swaps[spot.start].lower()))
        return bond is not None and _has_partner(bond, spot, swaps)

    def _is_left_out(self, leader: Swap, spot: Spot) -> bool:
        """Say whether this word is the likeliest partner of no word that it could follow."""
        leaders = [
            spot._replace(place=n) for n in spot.others if spot.words[n].lower() == leader[0]
        ]
        if not (leaders and (bond := self.bond_of(leader))):
            return False
        chances = (self._chances(bond, leader, spot.place) for leader in leaders)
        return all(own[spot.place] < max(_UNLIKELY, *own.values()) for own in chances)

    def _chances(self, bond: Bond, spot: Spot, also: int | None = None) -> dict[int, float]:
        def is_possible(place: int) -> bool:
            word = spot.words[place]
            if place == also or bond.may_change(spot, place):
                return True
            is_name = place and word[0].isupper()
            return not is_name and bool(self._new_form(bond, spot.starts[place], word))

        return bond.places.chances(spot, [*filter(is_possible, spot.others)]) if bond.places else {}

    def _new_form(self, bond: Bond, start: int, word: str) -> str | None:
        offered = (new for new in self.offered.get(start, ()) if bond.is_partner(word, new))
        if new := next(offered, None):
            return new
        if not bond.only and (new := bond.partners.get(word.lower())):
            return capitalise(new, False) if word.istitle() else new
        guesses = (self.speller.inflected(word, guess) for guess in bond.guesses(word))
        return next(filter(None, guesses), None)


def _has_partner(bond: Bond, spot: Spot, swaps: Mapping[int, str]) -> bool:
    changing = (place for place in spot.others if spot.starts[place] in swaps)
    return any(bond.is_partner(spot.words[n], swaps[spot.starts[n]]) for n in changing)
