"""Storing post-edits, and taking an import back."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory import matches, offers, projects, schema, scopes
from fairseq_pepe.memory.reach import Shelf
from fairseq_pepe.memory.rows import segment_key, start_import
from fairseq_pepe.memory.store import Store, mending
from fairseq_pepe.rules.extracting.lessons import Lesson, draw_lesson
from fairseq_pepe.text.segments import Triplet

_SAME = "user = ?1 AND project = ?2 AND segment = ?4 AND context = ?5"
"""The rows of a `_Key`'s segment, in any language."""


class _Key(NamedTuple):
    """A post-edit replaces an earlier one with the same key, or with that key but no language."""

    user: str
    project: str
    language: str
    segment: bytes
    context: str

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.user, self.project, self.language)


@dataclass(frozen=True)
class Correction:
    triplet: Triplet
    """With a blank mt, it is stored as an exact match."""
    ape: str | None = None
    """What the user was offered, where that is known."""


@dataclass
class Learned:
    new: int = 0
    replaced: int = 0
    """Of the new rows, those that took the place of an earlier post-edit."""
    ruleless: int = 0
    """Of the new rows, those that teach no rule."""
    matches: int = 0
    """New exact matches, which `new` does not count."""
    number: int | None = None
    """The import's"""


@mending
def learn(
    store: Store,
    corrections: Sequence[Correction],
    name: str | None = None,
    draw: Callable[[list[Triplet]], Iterable[Lesson | None]] = lambda rows: map(draw_lesson, rows),
) -> Learned:
    """Store all the corrections or none. With a `name`, they are an import that can be undone."""
    latest = _latest_wins(c for c in corrections if c.triplet.mt.strip())
    pairs: dict[_Key, dict[str, Triplet]] = {}
    for row in (c.triplet for c in corrections if not c.triplet.mt.strip()):
        variants = pairs.setdefault(_key(row), {})
        variants.pop(row.pe, None)
        variants[row.pe] = row
    with store.writing() as db:
        new, learned, changed = [], Learned(), set()
        for key, correction in latest.items():
            if not _is_known(db, key, correction.triplet.pe):
                new.append((key, correction))
        new_pairs = [
            pair
            for variants in pairs.values()
            if matches.is_news(db, [*variants.values()])
            for pair in variants.values()
        ]
        learned.new, learned.matches = len(new), len(new_pairs)
        if (new or new_pairs) and name is not None:
            learned.number = start_import(db, name)
        for pair in new_pairs:
            matches.add_match(db, pair, learned.number)
        lessons = draw([correction.triplet for _, correction in new])
        for (key, correction), lesson in zip(new, lessons, strict=True):
            replaced = _retire(db, key)
            _store(db, key, correction, lesson, learned.number)
            changed |= {key.shelf, *replaced}
            learned.replaced += bool(replaced)
            learned.ruleless += lesson is None
        scopes.refresh(db, changed)
    return learned


@mending
def learn_trained(
    store: Store, corrections: Sequence[Correction], name: str, *, alone: bool
) -> None:
    """Store a network's rows. If it was trained on them `alone`, the team is counted anew too.

    A row that the user has since post-edited again stays replaced.
    """
    query = (
        "SELECT id FROM triplets INDEXED BY triplets_by_segment"
        f" WHERE {_SAME} AND languages_agree(language, ?3) AND pe = ?6"
    )
    with store.reading() as db:
        new = [
            correction
            for key, correction in _latest_wins(corrections).items()
            if not db.execute(query, (*key, correction.triplet.pe)).fetchone()
        ]
    learn(store, new, name)
    with store.writing() as db:
        if alone:
            db.execute("DELETE FROM trained")
            scopes.share(db)
        rows = ((*_key(c.triplet), c.triplet.pe) for c in corrections)
        db.executemany(f"INSERT OR IGNORE INTO trained {query}", rows)


@mending
def share(store: Store) -> int:
    """Count the team's rules anew. Return the number of users whom they come from."""
    with store.writing() as db:
        return scopes.share(db)


def is_stored(db: sqlite3.Connection, triplet: Triplet) -> bool:
    return bool(_in_force(db, _key(triplet)))


def _key(triplet: Triplet) -> _Key:
    return _Key(*Shelf.of(triplet), segment_key(triplet), triplet.context)


def _latest_wins(corrections: Iterable[Correction]) -> dict[_Key, Correction]:
    """Keep each segment's last post-edit, in that one's place."""
    latest: dict[_Key, Correction] = {}
    for correction in corrections:
        latest.pop(key := _key(correction.triplet), None)
        latest[key] = correction
    return latest


def _in_force(db: sqlite3.Connection, key: _Key) -> list[tuple[str, str]]:
    """Return the language and pe of the rows that a post-edit with this key vies with."""
    return db.execute(
        "SELECT language, pe FROM triplets INDEXED BY triplets_by_segment"
        f" WHERE {_SAME} AND is_latest AND languages_agree(language, ?3) ORDER BY id",
        key,
    ).fetchall()


def _is_known(db: sqlite3.Connection, key: _Key, pe: str) -> bool:
    """A known post-edit is news if it names its language for the first time."""
    return any(
        known == pe and bool(language or not key.language)
        for language, known in _in_force(db, key)[-1:]
    )


def _retire(db: sqlite3.Connection, key: _Key) -> list[Shelf]:
    """Take out of force what a new row replaces, and return the shelves that held it."""
    query = (
        "UPDATE triplets INDEXED BY triplets_by_segment SET is_latest = 0"
        f" WHERE {_SAME} AND is_latest AND language IN (?3, '') RETURNING user, project, language"
    )
    return [Shelf(*row) for row in db.execute(query, key).fetchall()]


def _restore(db: sqlite3.Connection, key: _Key) -> list[Shelf]:
    """Put in force the rows that a deleted one had replaced, and return the shelves at stake."""
    keys = {key, key._replace(language="")}
    db.executemany(
        "UPDATE triplets SET is_latest = 1 WHERE language = ?3 AND id = (SELECT max(id)"
        f" FROM triplets INDEXED BY triplets_by_segment WHERE {_SAME} AND ?3 IN (language, ''))",
        keys,
    )
    return [key.shelf for key in keys]


def _store(
    db: sqlite3.Connection,
    key: _Key,
    correction: Correction,
    lesson: Lesson | None,
    batch: int | None,
) -> None:
    row = correction.triplet
    ape = correction.ape or offers.find_offer(db, row, key.segment)
    number = db.execute(
        "INSERT INTO triplets (user, project, language, segment, context, src, mt, pe, ape, import,"
        " is_latest) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1)",
        (*key, row.src, row.mt, row.pe, ape, batch),
    ).lastrowid
    offers.record_verdicts(db, number or 0, row, ape)
    matches.correct_match(db, row, number or 0)
    if lesson:
        scopes.add_lesson(db, number or 0, lesson)


@mending
def undo_import(store: Store, number: int) -> int:
    """Delete an import's rows and terms, and bring back what they replaced. Return how many."""
    with store.writing() as db:
        if not db.execute("DELETE FROM imports WHERE id = ?", (number,)).rowcount:
            raise PepeError(f"There is no import {number}. List them with pepe users MODEL.")
        query = f"DELETE FROM triplets WHERE import = ? RETURNING {', '.join(_Key._fields)}"
        keys = [_Key(*row) for row in db.execute(query, (number,)).fetchall()]
        scopes.refresh(db, {shelf for key in keys for shelf in _restore(db, key)}, refit=True)
        scopes.refit_projects(db, {key.project for key in keys} & {*projects.list_members(db)})
        scopes.touch_team(db)
        return len(keys) + sum(
            db.execute(f"DELETE FROM {table} WHERE import = ?", (number,)).rowcount
            for table in schema.tables_with(db, "import")
        )
