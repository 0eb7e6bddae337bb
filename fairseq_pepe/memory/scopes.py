"""The lessons in a request's reach, or the team's, and their calibration."""

import json
import secrets
import sqlite3
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from fairseq_pepe.memory.reach import Reach, Shelf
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

_MOST_TRIED, _LEAST_TRIED, _TRIED_SHARE = 4000, 1200, 0.1
_MOST_WAITING, _WAITING_SHARE = 25, 0.1
_CACHED_ROWS = 80_000
_ON_SHELF = "user = ?1 AND project = ?2 AND language = ?3"
_COLUMNS = ", ".join(["checksum", *Lesson._fields])


class Scope(NamedTuple):
    experience: Experience
    calibration: Calibration


class Scopes:
    """Keeps the latest scopes in RAM, for as long as the store shows them unchanged."""

    def __init__(self) -> None:
        self._cache: OrderedDict[tuple[Shelf, ...], tuple[list[int], Scope]] = OrderedDict()
        self._rows = 0

    def own(self, db: sqlite3.Connection, asker: Segment | Shelf) -> Scope | None:
        """Return what a user has taught, with what their colleagues have in this project."""
        return self._get(db, *Reach.of(db, asker).where(), load_experience)

    def team(self, db: sqlite3.Connection, language: str) -> Scope | None:
        condition = "user IS NULL AND languages_agree(language, ?)"
        return self._get(db, condition, (language,), lambda db, *_: _team(db, language))

    def _get(
        self,
        db: sqlite3.Connection,
        condition: str,
        values: Sequence[str],
        load: Callable[[sqlite3.Connection, Sequence[Shelf], Experience | None], Experience | None],
    ) -> Scope | None:
        """The project's latest calibration serves or, without one, the latest general one."""
        found = db.execute(
            "SELECT user, project, language, revision, calibration FROM scopes"
            f" WHERE {condition} ORDER BY project, tried, user, language",
            values,
        ).fetchall()
        if not found:
            return None
        shelves, revisions = tuple(sorted(Shelf(*row[:3]) for row in found)), [r[3] for r in found]
        cached_revisions, scope = self._cache.pop(shelves, (None, None))
        self._rows -= len(scope.experience) if scope else 0
        if scope is None or cached_revisions != revisions:
            if (experience := load(db, shelves, scope.experience if scope else None)) is None:
                return None
            scope = Scope(experience, Calibration.from_bytes(unseal(found[-1][4])))
        while self._cache and self._rows > _CACHED_ROWS:
            self._rows -= len(self._cache.popitem(last=False)[1][1].experience)
        self._cache[shelves] = revisions, scope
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
    db: sqlite3.Connection, shelves: Sequence[Shelf], known: Experience | None = None
) -> Experience | None:
    """Read the lessons on these shelves, except those that `known` holds."""
    numbers = _latest_rows(db, shelves, MOST_ROWS)
    lessons = dict(zip(known.ids, known.lessons, strict=True)) if known else {}
    rows = _select(db, _COLUMNS, "lessons", [n for n in numbers if n not in lessons]).fetchall()
    lessons |= {row[0]: _lesson(*row[1:]) for row in rows}
    numbers = [number for number in numbers if number in lessons]
    return Experience(numbers, [lessons[number] for number in numbers]) if numbers else None


def refresh(db: sqlite3.Connection, changed: Iterable[Shelf], *, refit: bool = False) -> None:
    """Note that shelves have changed and, once enough rows are new, try the rules on those."""
    filled = []
    for shelf in sorted(set(changed)):
        if _latest_rows(db, [shelf], 1):
            filled.append(shelf)
            # A number that is never used twice, even by a user who was forgotten and came back.
            db.execute(
                "INSERT INTO scopes VALUES (?1, ?2, ?3, ?4, 0, NULL)"
                " ON CONFLICT (user, project, language) DO UPDATE SET revision = ?4",
                (*shelf, secrets.randbits(63)),
            )
        else:
            db.execute(f"DELETE FROM scopes WHERE {_ON_SHELF}", shelf)
    for shelf in filled:
        _calibrate(db, shelf, refit)


def refit_projects(db: sqlite3.Connection, projects: Iterable[str]) -> None:
    """Calibrate anew, since other rows are now in reach there."""
    query = "SELECT user, project, language FROM scopes WHERE project = ? AND user IS NOT NULL"
    refresh(db, [Shelf(*row) for p in projects for row in db.execute(query, (p,))], refit=True)


def _calibrate(db: sqlite3.Connection, shelf: Shelf, refit: bool) -> None:
    (tried,) = db.execute(f"SELECT tried FROM scopes WHERE {_ON_SHELF}", shelf).fetchone()
    rows, waiting, last = db.execute(
        f"SELECT count(*), total(id > ?4), max(id) FROM triplets WHERE is_latest AND {_ON_SHELF}",
        (*shelf, tried),
    ).fetchone()
    if tried and not refit and waiting < min(_WAITING_SHARE * rows, _MOST_WAITING):
        return
    shelves = Reach.of(db, shelf).shelves(db)
    if waiting and (experience := load_experience(db, shelves)):
        waits = set(_latest_rows(db, [shelf], min(int(waiting), _affordable(rows))))
        new = [row for row, number in enumerate(experience.ids) if number in waits]
        packed = _try(db, experience, new, experience.sources)
        numbers = [experience.ids[row] for row in new]
        db.executemany(
            "REPLACE INTO trials VALUES (?, ?)", zip(numbers, map(seal, packed), strict=True)
        )
    numbers = _latest_rows(db, shelves, _MOST_TRIED)
    trials = dict(_select(db, "trials", "trials", numbers))
    calibration = calibrate([unseal(trials[n]) for n in numbers if n in trials])
    db.execute(
        f"UPDATE scopes SET tried = ?4, calibration = ?5 WHERE {_ON_SHELF}",
        (*shelf, last, seal(calibration.to_bytes())),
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
        "INSERT INTO scopes SELECT DISTINCT NULL, ?, language, ?, 0, ?"
        " FROM team JOIN triplets ON id = triplet",
        (NO_PROJECT, secrets.randbits(63), seal(calibration.to_bytes())),
    )
    return users


def touch_team(db: sqlite3.Connection) -> None:
    db.execute("UPDATE scopes SET revision = ? WHERE user IS NULL", (secrets.randbits(63),))


def _latest_rows(db: sqlite3.Connection, shelves: Sequence[Shelf], most: int) -> list[int]:
    """List the general rows and then the project's, which thus has the last word."""
    query = f"SELECT id FROM triplets WHERE is_latest AND {_ON_SHELF} ORDER BY id DESC LIMIT ?4"
    general: list[int] = []
    special: list[int] = []
    for shelf in shelves:
        (special if shelf.project else general).extend(
            number for (number,) in db.execute(query, (*shelf, most))
        )
    return [*sorted(general), *sorted(special)][-most:]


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


def _team(db: sqlite3.Connection, language: str = "") -> team.TeamExperience | None:
    rows = db.execute(
        f"SELECT id, user, {_COLUMNS} FROM team JOIN triplets ON id = team.triplet"
        " JOIN lessons ON id = lessons.triplet WHERE languages_agree(language, ?)"
        " ORDER BY source, id",
        (language,),
    ).fetchall()
    if not rows:
        return None
    ids, users = zip(*(row[:2] for row in rows), strict=True)
    return team.TeamExperience(ids, [_lesson(*row[2:]) for row in rows], users)
