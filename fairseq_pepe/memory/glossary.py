"""Fixed terms: where src has one, its translation in mt becomes the glossary's."""

import json
import math
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from fairseq_pepe.memory.experience import Experience
from fairseq_pepe.memory.lessons import cue_bits
from fairseq_pepe.memory.store import Store, start_import
from fairseq_pepe.memory.units import CAPITAL, SMALL, Text, View, hash_value, read_text, split_units
from fairseq_pepe.text.segments import Edit, Proposal, Segment, Term

_ORIGIN = "glossary"
_LEAST_ROWS, _LEAST_DICE = 2, 0.8


def add_terms(store: Store, terms: Iterable[Term], name: str) -> tuple[int, int | None]:
    """Store the terms that are new or changed. Return their count, and the import's number."""
    count, number = 0, None
    with store.writing() as db:
        stored = _by_scope(_select(db, "ORDER BY id", ()))
        for key, term in _by_scope([*stored.values(), *terms]).items():
            if stored.get(key) != term:
                number = number or start_import(db, name)
                row = (term.user, term.project, hash_value(key[2][0]), term.src, term.pe)
                query = "INSERT INTO terms VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
                db.execute(query, (*row, json.dumps(term.mt, ensure_ascii=False), number))
                count += 1
    return count, number


def list_terms(db: sqlite3.Connection) -> list[Term]:
    return list(_by_scope(_select(db, "ORDER BY id", ())).values())


def _by_scope(terms: Iterable[Term]) -> dict[tuple[str | None, str, tuple[str, ...]], Term]:
    """The last translation of a term wins. Rows that agree on it pool their wrong ones."""
    found: dict[tuple[str | None, str, tuple[str, ...]], Term] = {}
    for term in terms:
        earlier = found.get(key := (term.user, term.project, tuple(_words(term.src))))
        known = earlier.mt if earlier and earlier.pe == term.pe else ()
        found[key] = replace(term, mt=tuple(dict.fromkeys([*known, *term.mt])))
    return found


def propose(db: sqlite3.Connection, segment: Segment, own: Experience | None) -> Iterator[Proposal]:
    """A term that mt has right is proposed as it stands, which keeps other edits off it."""
    if not db.execute("SELECT 1 FROM terms").fetchone():
        return
    src, mt = read_text(segment.src), read_text(segment.mt)
    first_words = sorted({hash_value(_fold(word)) for _, word in src.units})
    terms = _select(
        db,
        "WHERE first_word IN (SELECT value FROM json_each(?)) AND (user = ? OR user IS NULL)"
        " AND project IN (?, '') ORDER BY project, user IS NOT NULL, id",
        (json.dumps(first_words), segment.user, segment.project),
    )
    claimed: set[int] = set()
    for term in sorted(
        {tuple(_words(t.src)): t for t in terms}.values(), key=lambda t: -len(t.src)
    ):
        places = [set(range(*found)) for found in _find(src, term.src)]
        if not any(claimed.isdisjoint(place) for place in places):
            continue  # src lacks it, or has it only inside a longer term.
        claimed.update(*places)
        reason = f"the term [{term.src} → {term.pe}]"
        known = [place for form in (term.pe, *term.mt) for place in _find(mt, form)]
        known.sort(key=lambda place: place[0] - place[1])  # The longest first.
        found = known or _find(mt, term.src) or _usual_translation(own, term, mt)
        for start, end in found:
            yield Proposal((_replacement(mt, start, end, term.pe),), math.inf, _ORIGIN, reason)
        if not found:
            doubt = "it is not known which words of mt translate it. Name them in the column mt"
            yield Proposal((), math.inf, _ORIGIN, reason, doubt=doubt)


def _replacement(mt: Text, start: int, end: int, term: str) -> Edit:
    """A term in lower case takes the case that mt gives it."""
    span = mt.span(start, end)
    old = mt.text[slice(*span)]
    if _fold(old) == _fold(term) and (term.islower() or old.isupper()):
        return Edit(*span, old)
    if mt.values[start][View.LOWERED] and term.split()[0].islower():
        term = term[0].upper() + term[1:]
    return Edit(*span, term)


def _usual_translation(own: Experience | None, term: Term, mt: Text) -> list[tuple[int, int]]:
    """Find the one word that past mt had just where src had the term."""
    bits = np.array(cue_bits(term.src), int)
    if own is None or not len(bits):
        return []
    has_term = (own.cues[:, bits >> 3] >> (bits & 7) & 1).all(axis=1)
    if has_term.sum() < _LEAST_ROWS:
        return []
    rows, views = own.sites.rows, own.sites.views[: len(own.sites.rows)]
    is_word = np.isin(views[:, View.CLASS], [hash_value(CAPITAL), hash_value(SMALL)])
    near = np.unique(views[is_word & has_term[rows], View.WORD])
    places = np.flatnonzero(np.isin(views[:, View.WORD], near))
    words, in_rows = np.unique([views[places, View.WORD], rows[places]], axis=1)
    which = np.searchsorted(near, words)
    both, total = np.bincount(which, has_term[in_rows]), np.bincount(which)
    likely = near[(both >= _LEAST_ROWS) & (2 * both >= _LEAST_DICE * (total + has_term.sum()))]
    hashes = [hash_value(values[View.WORD]) for values in mt.values]
    return [(place, place + 1) for place, word in enumerate(hashes) if [word] == likely.tolist()]


def _find(text: Text, term: str) -> list[tuple[int, int]]:
    """Find whole units, in any case, but not as a part of a hyphenated word."""
    wanted, units = _words(term), text.units
    words = [_fold(word) for _, word in units]
    spans = ((n, n + len(wanted)) for n, word in enumerate(words) if word == wanted[0])
    return [
        (start, end)
        for start, end in spans
        if words[start:end] == wanted
        and units[end] != ("", "-")
        and not (units[start - 1] == ("", "-") and not units[start][0])
    ]


def _select(db: sqlite3.Connection, condition: str, values: tuple[str, ...]) -> list[Term]:
    rows = db.execute(f"SELECT user, project, src, pe, mt FROM terms {condition}", values)
    return [
        Term(user, project, src, pe, tuple(json.loads(mt))) for user, project, src, pe, mt in rows
    ]


def _words(term: str) -> list[str]:
    return [_fold(word) for _, word in split_units(term)] or [_fold(term)]


def _fold(word: str) -> str:
    return unicodedata.normalize("NFC", word).casefold()
