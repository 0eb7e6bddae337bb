"""The keys under which texts are stored, and reading rows by their numbers."""

import hashlib
import sqlite3
import unicodedata
from collections.abc import Iterable

from fairseq_pepe.text.segments import Segment, Triplet


def segment_key(segment: Segment) -> bytes:
    return text_key(segment.src, segment.mt)


def text_key(*texts: str) -> bytes:
    """Identify texts, however they are composed or padded."""
    text = unicodedata.normalize("NFC", "\0".join(map(str.strip, texts)))
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()


def read_triplets(db: sqlite3.Connection, numbers: Iterable[int]) -> list[Triplet]:
    query = "SELECT user, src, mt, pe FROM triplets WHERE id = ?"
    return [Triplet(*row) for number in numbers for row in db.execute(query, (number,))]


def start_import(db: sqlite3.Connection, name: str) -> int:
    query = "INSERT INTO imports (name, time) VALUES (?, datetime('now', 'localtime'))"
    return db.execute(query, (name,)).lastrowid or 0


def find_post_edit(db: sqlite3.Connection, segment: Segment) -> tuple[int, str, str] | None:
    """Return the number, mt and pe of the user's latest post-edit of this segment."""
    return db.execute(
        "SELECT id, mt, pe FROM triplets INDEXED BY triplets_by_segment"
        " WHERE user = ? AND segment = ? AND is_latest AND project IN (?, '')"
        " ORDER BY project DESC",
        (segment.user, segment_key(segment), segment.project),
    ).fetchone()


def is_trained(db: sqlite3.Connection, number: int) -> bool:
    return db.execute("SELECT 1 FROM trained WHERE triplet = ?", (number,)).fetchone() is not None
