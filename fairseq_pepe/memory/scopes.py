"""The lessons that apply to a user in a project, or to the team, and their calibration."""

import json
import secrets
import sqlite3
from collections import OrderedDict
from typing import Any, NamedTuple

from fairseq_pepe.memory.rows import read_triplets
from fairseq_pepe.memory.seals import DamagedError, checksum, seal, unseal
from fairseq_pepe.rules.counting import team
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.tally import Ints
from fairseq_pepe.rules.extracting.lessons import Lesson
from fairseq_pepe.rules.scoring.calibration import Calibration, calibrate
from fairseq_pepe.rules.scoring.trials import run_trials
from fairseq_pepe.text.segments import NO_PROJECT, Segment

MOST_ROWS = 20_000
"""Rules are counted from a user's latest rows. Exact matches come from all."""

_MOST_TRIED, _LEAST_TRIED, _TRIED_SHARE = 4000, 40, 0.2
_MOST_WAITING, _WAITING_SHARE = 25, 0.1
_CACHED_ROWS = 80_000
_COLUMNS = ", ".join(["checksum", *Lesson._fields])


class Scope(NamedTuple):
    experience: Experience
    calibration: Calibration


class Scopes:
    """Keeps the latest scopes in RAM, for as long as the store shows them unchanged."""

    def __init__(self) -> None:
        self._cache: OrderedDict[tuple[str | None, str], tuple[int, Scope]] = OrderedDict()
        self._rows = 0

    def own(self, db: sqlite3.Connection, segment: Segment) -> Scope | None:
        return self.get(db, segment.user, segment.project)

    def team(self, db: sqlite3.Connection) -> Scope | None:
        return self.get(db, None, NO_PROJECT)

    def get(self, db: sqlite3.Connection, user: str | None, project: str) -> Scope | None:
        """Return a user's scope or, for no user, the team's."""
        found = db.execute(
            "SELECT project, revision, calibration FROM scopes"
            " WHERE user IS ? AND project IN (?, '') ORDER BY project DESC",
            (user, project),
        ).fetchone()
        if found is None:
            return None
        project, revision, calibration = found
        cached_revision, scope = self._cache.pop((user, project), (None, None))
        self._rows -= len(scope.experience) if scope else 0
        if scope is None or cached_revision != revision:
            known = scope.experience if scope else None
            experience = _team(db) if user is None else load_experience(db, user, project, known)
            if experience is None:
                return None
            scope = Scope(experience, Calibration.from_bytes(unseal(calibration)))
        while self._cache and self._rows > _CACHED_ROWS:
            self._rows -= len(self._cache.popitem(last=False)[1][1].experience)
        self._cache[user, project] = revision, scope
        self._rows += len(scope.experience)
        return scope


def add_lesson(db: sqlite3.Connection, number: int, lesson: Lesson) -> None:
    values = (number, checksum(*lesson), *lesson)
    db.execute(f"INSERT INTO lessons VALUES ({', '.join('?' * len(values))})", values)


def _lesson(expected: int, *fields: Any) -> Lesson:
    if checksum(*fields) != expected:
        raise DamagedError
    return Lesson(*fields)


def load_experience(
    db: sqlite3.Connection, user: str, project: str, known: Experience | None = None
) -> Experience | None:
    """Read the lessons in scope, except those that `known` holds."""
    numbers = _in_scope(db, user, project, MOST_ROWS)
    lessons = dict(zip(known.ids, known.lessons, strict=True)) if known else {}
    rows = _select(db, _COLUMNS, "lessons", [n for n in numbers if n not in lessons]).fetchall()
    lessons |= {row[0]: _lesson(*row[1:]) for row in rows}
    numbers = [number for number in numbers if number in lessons]
    return Experience(numbers, [lessons[number] for number in numbers]) if numbers else None


def refresh(db: sqlite3.Connection, user: str, project: str, *, refit: bool = False) -> None:
    """Note that a user's rows have changed and, once enough are new, try the rules on those."""
    db.execute("INSERT OR IGNORE INTO scopes VALUES (?, ?, 0, 0, NULL)", (user, project))
    own = "user = ?1 AND project = ?2"
    # A number that is never used twice, even by a user who was forgotten and came back.
    db.execute(
        "UPDATE scopes SET revision = ?3 WHERE user = ?1 AND ?2 IN (project, '')",
        (user, project, secrets.randbits(63)),
    )
    (tried,) = db.execute(f"SELECT tried FROM scopes WHERE {own}", (user, project)).fetchone()
    rows, waiting, last = db.execute(
        f"SELECT count(*), total(id > ?3), max(id) FROM triplets WHERE is_latest AND {own}",
        (user, project, tried),
    ).fetchone()
    if tried and not refit and waiting < min(_WAITING_SHARE * rows, _MOST_WAITING):
        return
    if experience := load_experience(db, user, project):
        waits = set(_in_scope(db, user, project, min(int(waiting), _affordable(rows))))
        new = [row for row, number in enumerate(experience.ids) if number in waits]
        packed = _try(db, experience, new, experience.sources)
        numbers = [experience.ids[row] for row in new]
        db.executemany(
            "REPLACE INTO trials VALUES (?, ?)", zip(numbers, map(seal, packed), strict=True)
        )
    numbers = _in_scope(db, user, project, _MOST_TRIED)
    trials = dict(_select(db, "trials", "trials", numbers))
    db.execute(
        f"UPDATE scopes SET tried = ?3, calibration = ?4 WHERE {own}",
        (
            user,
            project,
            last or 0,
            seal(calibrate([unseal(trials[n]) for n in numbers if n in trials]).to_bytes()),
        ),
    )


def share(db: sqlite3.Connection) -> int:
    """Take a new snapshot of the latest rows outside projects. Return the users in it."""
    db.execute("DELETE FROM team")
    db.execute("DELETE FROM scopes WHERE user IS NULL")
    db.execute(
        "INSERT INTO team SELECT id FROM ("
        "   SELECT id, row_number() OVER (PARTITION BY user ORDER BY id DESC) AS age FROM triplets"
        "   WHERE is_latest AND project = '' AND id IN (SELECT triplet FROM lessons))"
        " ORDER BY age LIMIT ?",
        (team.MOST_ROWS,),
    )
    return calibrate_team(db)


def calibrate_team(db: sqlite3.Connection) -> int:
    query = "SELECT count(DISTINCT user) FROM team JOIN triplets ON id = triplet"
    (users,) = db.execute(query).fetchone()
    if users < 2 or not (experience := _team(db)):
        db.execute("DELETE FROM team")
        return 0
    rows = list(range(len(experience)))[-_MOST_TRIED // 2 :]
    calibration = calibrate(_try(db, experience, rows, experience.first_rows)).without_habits()
    db.execute(
        "INSERT INTO scopes VALUES (NULL, ?, ?, 0, ?)",
        (NO_PROJECT, secrets.randbits(63), seal(calibration.to_bytes())),
    )
    return users


def touch_team(db: sqlite3.Connection) -> None:
    db.execute("UPDATE scopes SET revision = ? WHERE user IS NULL", (secrets.randbits(63),))


def _in_scope(db: sqlite3.Connection, user: str, project: str, most: int) -> list[int]:
    """List the general rows and then the project's, which thus has the last word."""
    query = (
        "SELECT id FROM triplets WHERE is_latest AND user = ? AND project = ?"
        " ORDER BY id DESC LIMIT ?"
    )
    names = dict.fromkeys([project, NO_PROJECT])
    return [n for name in names for (n,) in db.execute(query, (user, name, most))][:most][::-1]


def _select(db: sqlite3.Connection, columns: str, table: str, numbers: list[int]) -> sqlite3.Cursor:
    query = f"SELECT triplet, {columns} FROM json_each(?) CROSS JOIN {table} ON triplet = value"
    return db.execute(query, (json.dumps(numbers),))


def _affordable(rows: int) -> int:
    """Trying a row costs more than learning it, so a large import tries only its last."""
    return min(round(_LEAST_TRIED + _TRIED_SHARE * rows), _MOST_TRIED)


def _try(
    db: sqlite3.Connection, experience: Experience, rows: list[int], until: Ints
) -> list[bytes]:
    triplets = read_triplets(db, (experience.ids[row] for row in rows))
    return run_trials(experience, triplets, until[rows]) if rows else []


def _team(db: sqlite3.Connection) -> team.TeamExperience | None:
    rows = db.execute(
        f"SELECT id, user, {_COLUMNS} FROM team JOIN triplets ON id = team.triplet"
        " JOIN lessons ON id = lessons.triplet ORDER BY source, id"
    ).fetchall()
    if not rows:
        return None
    ids, users = zip(*(row[:2] for row in rows), strict=True)
    return team.TeamExperience(ids, [_lesson(*row[2:]) for row in rows], users)
