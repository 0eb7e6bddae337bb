"""What `edit` found in each unit of a file, and what it left there.

Most CAT files lose the MT once it is post-edited. This keeps it, and tells `edit` its own output.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from fairseq_pepe.memory.rows import text_key
from fairseq_pepe.memory.store import Store

_MOST_DRAFTS, _MOST_LISTED = 1_000_000, 100


class Draft(NamedTuple):
    unit: str
    user: str
    mt: str
    ape: str
    is_mt: bool
    """False where a person's text was edited."""


def record_drafts(store: Store, drafts: Iterable[Draft]) -> None:
    if rows := [(text_key(d.unit), text_key(d.mt, d.ape), *d[1:]) for d in drafts]:
        with store.writing() as db:
            db.executemany("REPLACE INTO drafts VALUES (?, ?, ?, ?, ?, ?)", rows)
            db.execute(
                "DELETE FROM drafts WHERE rowid <= (SELECT max(rowid) FROM drafts) - ?",
                (_MOST_DRAFTS,),
            )


def is_empty(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM drafts LIMIT 1").fetchone() is None


def is_edited(db: sqlite3.Connection, unit: str, text: str) -> bool:
    """Say whether an edit left this text in this unit."""
    query = "SELECT 1 FROM drafts WHERE unit = ? AND ape = ? AND mt != ape"
    return db.execute(query, (text_key(unit), text)).fetchone() is not None


def find_draft(
    db: sqlite3.Connection, unit: str, user: str, ape: str | None
) -> tuple[str, str] | None:
    """Return the latest mt and ape of a unit, by this user if there are several."""
    return db.execute(
        "SELECT mt, ape FROM drafts WHERE unit = ?1 AND is_mt AND (?3 IS NULL OR ape = ?3)"
        " ORDER BY user = ?2 DESC, rowid DESC",
        (text_key(unit), user, ape),
    ).fetchone()


def list_drafts(db: sqlite3.Connection, unit: str) -> list[tuple[str, str]]:
    """Return the latest mt and ape under a key that many files have, as a paragraph's place."""
    query = "SELECT mt, ape FROM drafts WHERE unit = ? AND is_mt ORDER BY rowid DESC LIMIT ?"
    return db.execute(query, (text_key(unit), _MOST_LISTED)).fetchall()
