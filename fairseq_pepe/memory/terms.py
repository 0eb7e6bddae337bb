"""The glossary's terms, as they are stored."""

import json
import sqlite3
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from fairseq_pepe.memory.reach import Reach, members_of
from fairseq_pepe.memory.rows import start_import
from fairseq_pepe.memory.store import Store
from fairseq_pepe.rules.units import hash_value, split_units
from fairseq_pepe.text.languages import language_tag
from fairseq_pepe.text.segments import Segment, Term

_Key = tuple[str | None, str, tuple[str, ...], str]
"""A user, a project, the words of src and a language."""


def add_terms(store: Store, terms: Iterable[Term], name: str) -> tuple[int, int | None]:
    """Store the terms that are new or changed. Return their count, and the import's number."""
    count, number = 0, None
    with store.writing() as db:
        stored = _by_scope(_select(db, "ORDER BY id", ()))
        for key, term in _by_scope([*stored.values(), *terms]).items():
            if stored.get(key) != term:
                number = number or start_import(db, name)
                row = (term.user, term.project, hash_value(key[2][0]), term.src, term.pe)
                query = "INSERT INTO terms VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
                wrong = json.dumps(term.mt, ensure_ascii=False)
                db.execute(query, (*row, wrong, number, term.language))
                count += 1
    return count, number


def list_terms(db: sqlite3.Connection) -> list[Term]:
    return list(_by_scope(_select(db, "ORDER BY id", ())).values())


def _by_scope(terms: Iterable[Term]) -> dict[_Key, Term]:
    """The last translation of a term wins. Rows that agree on it pool their wrong ones."""
    found: dict[_Key, Term] = {}
    for term in terms:
        term = replace(term, language=language_tag(term.language))
        key = term.user, term.project, tuple(term_words(term.src)), term.language
        earlier = found.get(key)
        known = earlier.mt if earlier and earlier.pe == term.pe else ()
        found[key] = replace(term, mt=tuple(dict.fromkeys([*known, *term.mt])))
    return found


def has_terms(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM terms").fetchone() is not None


def find_terms(db: sqlite3.Connection, segment: Segment) -> list[Term]:
    """Return the terms that bind this segment and begin with a word of its src.

    A project's term wins over a general one, and a user's over a colleague's or everyone's. Once a
    project has members, its terms for everyone are for them alone.
    """
    first_words = sorted({hash_value(word) for word in term_words(segment.src)})
    reach, members = Reach.of(db, segment), members_of(db, segment.project)
    condition, values = reach.where()
    open_project = "" if members and segment.user not in members else segment.project
    terms = _select(
        db,
        f"WHERE first_word IN (SELECT value FROM json_each(?)) AND ({condition}"
        " OR user IS NULL AND project IN (?, '') AND languages_agree(language, ?)) ORDER BY id",
        (json.dumps(first_words), *values, open_project, segment.language),
    )
    terms.sort(key=lambda term: reach.nearness(term.user, term.project))
    return list({tuple(term_words(term.src)): term for term in terms}.values())


def _select(db: sqlite3.Connection, condition: str, values: tuple[str, ...]) -> list[Term]:
    rows = db.execute(f"SELECT user, project, src, pe, mt, language FROM terms {condition}", values)
    return [
        Term(user, project, src, pe, tuple(json.loads(mt)), language=language)
        for user, project, src, pe, mt, language in rows
    ]


def term_words(term: str) -> list[str]:
    return [fold(word) for _, word in split_units(term)] or [fold(term)]


def fold(word: str) -> str:
    return unicodedata.normalize("NFC", word).casefold()
