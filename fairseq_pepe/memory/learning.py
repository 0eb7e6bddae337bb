"""Storing post-edits, and taking an import back."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory import offers, scopes
from fairseq_pepe.memory.lessons import draw_lesson
from fairseq_pepe.memory.store import Store, segment_key, start_import
from fairseq_pepe.text.segments import Triplet

_SHIFTED_RUN, _FARTHEST_SHIFT = 3, 3
_CLOSER, _CLOSE = 0.2, 0.65


@dataclass(frozen=True)
class Correction:
    triplet: Triplet
    ape: str | None = None
    """What the user was offered, where that is known."""


@dataclass
class Learned:
    new: int = 0
    replaced: int = 0
    """Of the new rows, those that took the place of an earlier post-edit."""
    ruleless: int = 0
    """Of the new rows, those that teach no rule."""
    number: int | None = None
    """The import's"""


def learn(
    store: Store,
    corrections: Iterable[Correction],
    name: str | None = None,
    advance: Callable[[int], object] = lambda _: None,
) -> Learned:
    """Store all the corrections or none. With a `name`, they are an import that can be undone."""
    groups: dict[tuple[str, str], dict[bytes, Correction]] = defaultdict(dict)
    for correction in corrections:
        triplet = correction.triplet
        group, key = groups[triplet.user, triplet.project], segment_key(triplet)
        group.pop(key, None)
        group[key] = correction
    learned = Learned()
    with store.writing() as db:
        for (user, project), group in sorted(groups.items()):
            before = learned.new
            for key, correction in group.items():
                _store(db, key, correction, name, learned)
                advance(1)
            if learned.new > before:
                scopes.refresh(db, user, project)
    return learned


def is_stored(db: sqlite3.Connection, triplet: Triplet) -> bool:
    return _latest(db, triplet, segment_key(triplet)) is not None


def _latest(db: sqlite3.Connection, triplet: Triplet, key: bytes) -> tuple[int, str] | None:
    return db.execute(
        "SELECT id, pe FROM triplets INDEXED BY triplets_by_segment"
        " WHERE user = ? AND segment = ? AND project = ? AND is_latest",
        (triplet.user, key, triplet.project),
    ).fetchone()


def _store(
    db: sqlite3.Connection, key: bytes, correction: Correction, name: str | None, learned: Learned
) -> None:
    triplet = correction.triplet
    earlier = _latest(db, triplet, key)
    if earlier and earlier[1] == triplet.pe:
        return
    if earlier:
        db.execute("UPDATE triplets SET is_latest = 0 WHERE id = ?", (earlier[0],))
        learned.replaced += 1
    if name is not None and learned.number is None:
        learned.number = start_import(db, name)
    ape = correction.ape or offers.find_offer(db, triplet.user, key)
    number = db.execute(
        "INSERT INTO triplets VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 1)",
        (
            triplet.user,
            triplet.project,
            key,
            triplet.src,
            triplet.mt,
            triplet.pe,
            ape,
            learned.number,
        ),
    ).lastrowid
    offers.record_verdicts(db, number or 0, triplet, ape)
    learned.new += 1
    if lesson := draw_lesson(triplet):
        db.execute("INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (number, *lesson))
    else:
        learned.ruleless += 1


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
        return len(segments) + db.execute("DELETE FROM terms WHERE import = ?", (number,)).rowcount


def require_aligned(triplets: Sequence[Triplet], places: Sequence[str]) -> None:
    """Refuse rows in which pe, several times running, belongs to a neighbour's mt."""
    runs: dict[int, int] = {}
    needed = min(_SHIFTED_RUN, max(len(triplets) - 1, 2))
    for row, triplet in enumerate(triplets):
        bar = max(Indel.normalized_similarity(triplet.mt, triplet.pe) + _CLOSER, _CLOSE)
        near = range(max(row - _FARTHEST_SHIFT, 0), min(row + _FARTHEST_SHIFT + 1, len(triplets)))
        runs = {
            other - row: runs.get(other - row, 0) + 1
            for other in (near if bar <= 1 else ())
            if triplets[other].src != triplet.src
            and Indel.normalized_similarity(triplets[other].mt, triplet.pe) >= bar
        }
        for shift, length in runs.items():
            if length >= needed:
                side = "below" if shift > 0 else "above"
                raise PepeError(
                    f"{places[row - length + 1]}: from here on, pe seems to belong to the mt "
                    f"{abs(shift)} {side} it. Line the columns up again. Nothing was learned."
                )
