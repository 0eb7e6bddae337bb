"""Storing post-edits, and taking an import back."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory import (
    calibrating,
    matches,
    offers,
    projects,
    schema,
    scopes,
    shapes,
    standing,
)
from fairseq_pepe.memory.lessons import add_lesson
from fairseq_pepe.memory.reach import Reach, Shelf
from fairseq_pepe.memory.repeats import SAME, Key, Past, history, seen_before
from fairseq_pepe.memory.rows import MOST_DIRECT, read_triplets, start_import
from fairseq_pepe.memory.store import Store, mending
from fairseq_pepe.rules.extracting.lessons import Lesson, draw_lesson
from fairseq_pepe.text.segments import Triplet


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
    repeats: int = 0
    """Rows that only add to a segment's history, which `new` does not count either."""
    number: int | None = None
    """The import's"""


class _Row(NamedTuple):
    """A correction that is to be stored."""

    key: Key
    correction: Correction
    is_new: bool
    """It comes into force."""
    is_direct: bool
    has_history: bool


@mending
def learn(
    store: Store,
    corrections: Sequence[Correction],
    name: str | None = None,
    draw: Callable[[list[Triplet]], Iterable[Lesson | None]] = lambda rows: map(draw_lesson, rows),
) -> Learned:
    """Store all the corrections or none. With a `name`, they are an import that can be undone."""
    edited = [(Key.of(c.triplet), c) for c in corrections if c.triplet.mt.strip()]
    pairs: dict[Key, dict[str, Triplet]] = {}
    for pair in (c.triplet for c in corrections if not c.triplet.mt.strip()):
        variants = pairs.setdefault(Key.of(pair), {})
        variants.pop(pair.pe, None)
        variants[pair.pe] = pair
    with store.writing() as db:
        rows = _to_store(db, edited, is_file=name is not None)
        new = [row.correction.triplet for row in rows if row.is_new]
        new_pairs = [
            pair
            for variants in pairs.values()
            if matches.is_news(db, [*variants.values()])
            for pair in variants.values()
        ]
        learned = Learned(new=len(new), matches=len(new_pairs), repeats=len(rows) - len(new))
        if (rows or new_pairs) and name is not None:
            learned.number = start_import(db, name)
        for pair in new_pairs:
            shapes.add_match(db, matches.add_match(db, pair, learned.number), pair.src)
        lessons, changed = iter(draw(new)), set()
        firsts: dict[Key, int] = {}
        for row in rows:
            replaced = _retire(db, row.key) if row.is_new else []
            number = _store(db, row, learned.number)
            if row.has_history:
                firsts.setdefault(row.key, number)
            if row.is_new:
                if lesson := next(lessons):
                    add_lesson(db, number, lesson)
                changed |= {row.key.shelf, *replaced}
                scopes.touch(db, {*replaced} - {row.key.shelf})
                learned.replaced += bool(replaced)
                learned.ruleless += lesson is None
        for key, first in firsts.items():
            standing.judge(db, key, first)
        store.calibrator.refresh(db, changed)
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
        f" WHERE {SAME} AND languages_agree(language, ?3) AND pe = ?6"
    )
    latest = {Key.of(c.triplet): c.triplet.pe for c in corrections}
    with store.reading() as db:
        new = {key for key, pe in latest.items() if not db.execute(query, (*key, pe)).fetchone()}
    learn(store, [c for c in corrections if Key.of(c.triplet) in new], name)
    with store.writing() as db:
        if alone:
            db.execute("DELETE FROM trained")
            calibrating.share(db)
        rows = ((*Key.of(c.triplet), c.triplet.pe) for c in corrections)
        db.executemany(f"INSERT OR IGNORE INTO trained {query}", rows)


@mending
def share(store: Store) -> int:
    """Count the team's rules anew. Return the number of users whom they come from."""
    with store.writing() as db:
        return calibrating.share(db)


def is_stored(db: sqlite3.Connection, triplet: Triplet) -> bool:
    return bool(history(db, Key.of(triplet)))


def _to_store(
    db: sqlite3.Connection, given: Sequence[tuple[Key, Correction]], *, is_file: bool
) -> list[_Row]:
    """Leave out the rows that are stored already. Of a segment's, the last may come into force."""
    times, sizes = Counter(key for key, _ in given), Counter(key.user for key, _ in given)
    lasts = {key: place for place, (key, _) in enumerate(given)}
    past = {key: history(db, key) for key in times}
    seen = seen_before(db, [(key, correction.triplet.pe) for key, correction in given], past)
    rows, grown = [], set()
    for place, (key, correction) in enumerate(given):
        is_direct = times[key] == 1 and sizes[key.user] <= MOST_DIRECT
        is_last, pe = place == lasts[key], correction.triplet.pe
        is_new = is_last and not _is_known(db, key, pe, past[key], is_direct)
        is_lone_call = not is_file and sizes[key.user] == 1
        if is_new or is_lone_call or not seen[place] or (is_last and key in grown):
            grown.add(key)
            if past[key] and not (key.language or is_new):  # A repeat leads into no other language.
                key = key._replace(language=past[key][-1].language)
            rows.append(
                _Row(key, correction, is_new, is_direct, times[key] != 1 or bool(past[key]))
            )
    return rows


def _is_known(db: sqlite3.Connection, key: Key, pe: str, past: list[Past], is_direct: bool) -> bool:
    """The pe in force is news if it first names its language, or insists where recall wavers."""
    in_force = next((row for row in reversed(past) if row.is_latest), None)
    if not in_force or in_force.pe != pe or (key.language and not in_force.language):
        return False
    insists = is_direct and not past[-1].is_direct
    return not (insists and standing.find_standing(db, Reach(*key.shelf), past[-1]))


def _retire(db: sqlite3.Connection, key: Key) -> list[Shelf]:
    """Take out of force what a new row replaces, and return the shelves that held it."""
    query = (
        "UPDATE triplets INDEXED BY triplets_by_segment SET is_latest = 0"
        f" WHERE {SAME} AND is_latest AND language IN (?3, '') RETURNING user, project, language"
    )
    return [Shelf(*row) for row in db.execute(query, key).fetchall()]


def _restore(db: sqlite3.Connection, key: Key) -> None:
    """Once some of a segment's rows are deleted, put the last post-edit back in force."""
    rows = [row for row in history(db, key) if key.language in (row.language, "")]
    if not rows or rows[-1].language != key.language:
        return
    own = [row for row in rows if row.language == key.language]
    same = [row for row in own if row.pe == own[-1].pe]
    chosen = max(same, key=lambda row: (row.is_latest, not row.is_repeat, row.number))
    db.executemany(
        "UPDATE triplets SET is_latest = (id = ?1), is_repeat = is_repeat AND id != ?1"
        " WHERE id = ?2",
        [(chosen.number, row.number) for row in own if row.is_latest != (row is chosen)],
    )
    if chosen.is_repeat and (lesson := draw_lesson(*read_triplets(db, [chosen.number]))):
        add_lesson(db, chosen.number, lesson)
    standing.judge(db, key)


def _store(db: sqlite3.Connection, row: _Row, batch: int | None) -> int:
    triplet = row.correction.triplet
    offer = offers.find_offer(db, triplet, row.key.segment)
    ape = row.correction.ape or (offer.ape if offer else None)
    (number,) = db.execute(
        "INSERT INTO triplets (user, project, language, segment, context, src, mt, pe, ape, import,"
        " is_direct, is_latest, is_repeat)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?12, NOT ?12) RETURNING id",
        (*row.key, triplet.src, triplet.mt, triplet.pe, ape, batch, row.is_direct, row.is_new),
    ).fetchone()
    shapes.add_post_edit(db, number, triplet)
    if row.is_new:
        offers.record_verdicts(db, number, triplet, ape, offer)
        matches.correct_match(db, triplet, number)
    return number


@mending
def undo_import(store: Store, number: int) -> int:
    """Delete an import's rows and terms, and bring back what they replaced. Return how many."""
    with store.writing() as db:
        if not db.execute("DELETE FROM imports WHERE id = ?", (number,)).rowcount:
            raise PepeError(f"There is no import {number}. List them with pepe users MODEL.")
        columns = ", ".join(["is_repeat", *Key._fields])
        query = f"DELETE FROM triplets WHERE import = ? RETURNING {columns}"
        deleted = db.execute(query, (number,)).fetchall()
        keys = [Key(*row[1:]) for row in deleted]
        at_stake = {*keys, *(key._replace(language="") for key in keys)}
        for key in at_stake:
            _restore(db, key)
        calibrating.refit(db, {key.shelf for key in at_stake})
        calibrating.refit_projects(db, {key.project for key in keys} & {*projects.list_members(db)})
        scopes.touch_team(db)
        return sum(not row[0] for row in deleted) + sum(
            db.execute(f"DELETE FROM {table} WHERE import = ?", (number,)).rowcount
            for table in schema.tables_with(db, "import")
        )
