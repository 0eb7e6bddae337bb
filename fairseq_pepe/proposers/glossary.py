"""Fixed terms: where src has one, its translation in mt becomes the glossary's."""

import math
import sqlite3
from collections.abc import Iterator, Sequence

from fairseq_pepe.memory.terms import find_terms, fold, has_terms, term_words
from fairseq_pepe.proposers.protocol import MemoryProposer
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.translations import usual_translation
from fairseq_pepe.rules.units import Text, View, read_text
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Edit, Segment, Term

_ORIGIN = "glossary"


class GlossaryProposer(MemoryProposer):
    def look_up(self, db: sqlite3.Connection, segments: Sequence[Segment]) -> list[list[Proposal]]:
        if not has_terms(db):
            return [[] for _ in segments]
        own = self.knowledge.scopes.own(db, segments[0])
        experience = own.experience if own else None
        return [list(_propose(s, find_terms(db, s), experience)) for s in segments]


def _propose(segment: Segment, terms: list[Term], own: Experience | None) -> Iterator[Proposal]:
    """A term that mt has right is proposed as it stands, which keeps other edits off it."""
    src, mt = read_text(segment.src), read_text(segment.mt)
    claimed: set[int] = set()
    for term in sorted(terms, key=lambda term: -len(term.src)):
        places = [set(range(*found)) for found in _find(src, term.src)]
        if not any(claimed.isdisjoint(place) for place in places):
            continue  # src lacks it, or has it only inside a longer term.
        claimed.update(*places)
        reason = f"the term [{term.src} → {term.pe}]"
        known = [place for form in (term.pe, *term.mt) for place in _find(mt, form)]
        known.sort(key=lambda place: place[0] - place[1])  # The longest first.
        found = known or _find(mt, term.src) or usual_translation(own, term.src, mt)
        for start, end in found:
            edit = _replacement(mt, start, end, term.pe)
            yield Proposal((edit,), math.inf, _ORIGIN, reason, is_ordered=True)
        if not found:
            doubt = "it is not known which words of mt translate it. Name them in the column mt"
            yield Proposal((), math.inf, _ORIGIN, reason).vetoed(doubt)


def _replacement(mt: Text, start: int, end: int, term: str) -> Edit:
    """A term in lower case takes the case that mt gives it."""
    span = mt.span(start, end)
    old = mt.text[slice(*span)]
    if fold(old) == fold(term) and (term.islower() or old.isupper()):
        return Edit(*span, old)
    if mt.values[start][View.LOWERED] and term.split()[0].islower():
        term = term[0].upper() + term[1:]
    return Edit(*span, term)


def _find(text: Text, term: str) -> list[tuple[int, int]]:
    """Find whole units, in any case, but not as a part of a hyphenated word."""
    wanted, units = term_words(term), text.units
    words = [fold(word) for _, word in units]
    spans = ((n, n + len(wanted)) for n, word in enumerate(words) if word == wanted[0])
    return [
        (start, end)
        for start, end in spans
        if words[start:end] == wanted
        and units[end] != ("", "-")
        and not (units[start - 1] == ("", "-") and not units[start][0])
    ]
