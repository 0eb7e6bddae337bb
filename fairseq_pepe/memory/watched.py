"""What watched folders have taught, so that each translation teaches once.

Without this, each save of a file would bring back an import that was undone, and override the
corrections made elsewhere since.
"""

import sqlite3
from collections.abc import Sequence

from fairseq_pepe.memory.rows import text_key
from fairseq_pepe.memory.store import Store
from fairseq_pepe.text.segments import Triplet


def has_taught(db: sqlite3.Connection, row: Triplet) -> bool:
    query = "SELECT 1 FROM watched WHERE user = ? AND source = ? AND texts = ?"
    return db.execute(query, (*_source(row), text_key(row.pe))).fetchone() is not None


def note_file(store: Store, name: str, rows: Sequence[Triplet]) -> None:
    """A translation that the file has since replaced is forgotten, so going back to it teaches."""
    file = text_key(name)
    with store.writing() as db:
        db.executemany(
            "DELETE FROM watched WHERE user = ? AND source = ? AND file = ?",
            [(*_source(row), file) for row in rows],
        )
        db.executemany(
            "REPLACE INTO watched (user, source, texts, file) VALUES (?, ?, ?, ?)",
            [(*_source(row), text_key(row.pe), file) for row in rows],
        )


def _source(row: Triplet) -> tuple[str, bytes]:
    return row.user, text_key(row.project, row.language, row.context, row.src)
