"""In which projects and languages a user has anything: post-edits, matches, terms or pins."""

import sqlite3
from collections.abc import Iterator

from fairseq_pepe.memory.reach import Reach, Shelf, members_of

_TABLES = {"triplets": "is_latest", "matches": "1", "terms": "1", "pins": "1"}


def own_shelves(db: sqlite3.Connection, user: str) -> set[Shelf]:
    return {
        Shelf(user, project, language)
        for table in _TABLES
        for project, language in _places(db, table, user)
    }


def usable_shelves(db: sqlite3.Connection, reach: Reach) -> set[Shelf]:
    """Return the shelves that a request would read if it named no language."""
    return {
        shelf
        for user in (reach.user, *reach.colleagues)
        for shelf in own_shelves(db, user)
        if shelf.project == reach.project or (user == reach.user and not shelf.project)
    }


def own_projects(db: sqlite3.Connection, user: str) -> list[str]:
    """List the projects in which a user has taught something, or is a member."""
    joined = {p for (p,) in db.execute("SELECT project FROM members WHERE user = ?", (user,))}
    return sorted(({shelf.project for shelf in own_shelves(db, user)} | joined) - {""})


def has_open_terms(db: sqlite3.Connection, project: str) -> bool:
    """Say whether a project has terms for whoever names it."""
    query = "SELECT 1 FROM terms WHERE user IS NULL AND project = ?"
    return bool(db.execute(query, (project,)).fetchone()) and not members_of(db, project)


def _places(db: sqlite3.Connection, table: str, user: str) -> Iterator[tuple[str, str]]:
    """Skip from one to the next in the index, as DISTINCT would read every row."""
    query = (
        f"SELECT project, language FROM {table} WHERE {_TABLES[table]} AND user = ?1 AND {{}}"
        " ORDER BY project, language LIMIT 1"
    )
    place = db.execute(query.format("1"), (user,)).fetchone()
    while place:
        yield place
        place = (
            db.execute(query.format("project = ?2 AND language > ?3"), (user, *place)).fetchone()
            or db.execute(query.format("project > ?2"), (user, place[0])).fetchone()
        )
