"""Storing post-edits, and taking an import back."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory import matches, offers, schema, scopes
from fairseq_pepe.memory.rows import segment_key, start_import
from fairseq_pepe.memory.store import Store, mending
from fairseq_pepe.rules.extracting.lessons import Lesson, draw_lesson
from fairseq_pepe.text.segments import Triplet

_Key = tuple[str, str, bytes]
"""A user, a project, and the key of a segment or a source."""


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
        variants = pairs.setdefault((row.user, row.project, matches.source_of(row)), {})
        variants.pop(row.pe, None)
        variants[row.pe] = row
    with store.writing() as db:
        new, learned = [], Learned()
        for key, correction in sorted(latest.items(), key=lambda item: item[0][:2]):
            earlier = _in_force(db, key)
            if earlier is None or earlier[1] != correction.triplet.pe:
                new.append((key[:2], key[2], correction))
                if earlier:
                    db.execute("UPDATE triplets SET is_latest = 0 WHERE id = ?", earlier[:1])
                    learned.replaced += 1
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
        lessons = iter(draw([correction.triplet for _, _, correction in new]))
        for scope, group in groupby(new, key=lambda item: item[0]):
            for (_, segment, correction), lesson in zip(group, lessons, strict=False):
                _store(db, segment, correction, lesson, learned.number)
                learned.ruleless += lesson is None
            scopes.refresh(db, *scope)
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
        " WHERE user = ? AND project = ? AND segment = ? AND pe = ?"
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
    return _in_force(db, _key(triplet)) is not None


def _key(triplet: Triplet) -> _Key:
    return triplet.user, triplet.project, segment_key(triplet)


def _latest_wins(corrections: Iterable[Correction]) -> dict[_Key, Correction]:
    """Keep each segment's last post-edit, in that one's place."""
    latest: dict[_Key, Correction] = {}
    for correction in corrections:
        latest.pop(key := _key(correction.triplet), None)
        latest[key] = correction
    return latest


def _in_force(db: sqlite3.Connection, key: _Key) -> tuple[int, str] | None:
    return db.execute(
        "SELECT id, pe FROM triplets INDEXED BY triplets_by_segment"
        " WHERE user = ? AND project = ? AND segment = ? AND is_latest",
        key,
    ).fetchone()


def _store(
    db: sqlite3.Connection,
    key: bytes,
    correction: Correction,
    lesson: Lesson | None,
    batch: int | None,
) -> None:
    row = correction.triplet
    ape = correction.ape or offers.find_offer(db, row, key)
    number = db.execute(
        "INSERT INTO triplets (user, project, segment, src, mt, pe, ape, import, is_latest)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1)",
        (row.user, row.project, key, row.src, row.mt, row.pe, ape, batch),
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
        segments = db.execute(
            "SELECT user, project, segment FROM triplets WHERE import = ?", (number,)
        ).fetchall()
        db.execute("DELETE FROM triplets WHERE import = ?", (number,))
        db.executemany(
            "UPDATE triplets SET is_latest = 1 WHERE id = (SELECT max(id) FROM triplets"
            " WHERE user = ? AND project = ? AND segment = ?)",
            segments,
        )
        for user, project in {segment[:2] for segment in segments}:
            scopes.refresh(db, user, project, refit=True)
        db.execute(
            "DELETE FROM scopes WHERE user IS NOT NULL AND NOT EXISTS (SELECT 1 FROM triplets"
            " WHERE is_latest AND user = scopes.user AND project = scopes.project)"
        )
        scopes.touch_team(db)
        return len(segments) + sum(
            db.execute(f"DELETE FROM {table} WHERE import = ?", (number,)).rowcount
            for table in schema.tables_with(db, "import")
        )
