"""What engines have translated of late, so that a run that is repeated does not pay again."""

import sqlite3
import time
from collections.abc import Iterable

from fairseq_pepe.memory.rows import text_key
from fairseq_pepe.memory.store import Store

_DAYS = 30
"""Engines improve, so their answers are not kept for good."""


def find_translation(db: sqlite3.Connection, engine: str, src: str) -> str | None:
    query = "SELECT mt FROM translations WHERE asked = ? AND day > ?"
    found = db.execute(query, (_key(engine, src), _today() - _DAYS)).fetchone()
    return found[0] if found else None


def keep_translations(store: Store, engine: str, rows: Iterable[tuple[str, str, str]]) -> None:
    """Each row is a user, a source and its MT."""
    with store.writing() as db:
        db.executemany(
            "REPLACE INTO translations VALUES (?, ?, ?, ?)",
            [(_key(engine, src), user, _today(), mt) for user, src, mt in rows],
        )


def drop_old_translations(store: Store) -> None:
    with store.writing() as db:
        db.execute("DELETE FROM translations WHERE day <= ?", (_today() - _DAYS,))


def _key(engine: str, src: str) -> bytes:
    return text_key(engine, repr(src))  # Padding counts, since the MT has it too.


def _today() -> int:
    return int(time.time() // 86400)
