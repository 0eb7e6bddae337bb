"""The SQLite file: its tables, its version, and transactions that report their failures."""

import hashlib
import os
import sqlite3
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_pepe import storage
from fairseq_pepe.errors import PepeError
from fairseq_pepe.text.segments import Segment, Triplet

_FORMAT = 2
_PATIENCE_MS = 600_000
"""How long a writer waits for another, which may be importing a large file."""
_SCHEMA = """
CREATE TABLE imports (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, time TEXT);
CREATE TABLE triplets (
    id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT, project TEXT, segment BLOB,
    src TEXT, mt TEXT, pe TEXT, ape TEXT, import INTEGER, is_latest INTEGER);
CREATE INDEX triplets_by_segment ON triplets (user, segment);
CREATE INDEX triplets_by_import ON triplets (import);
CREATE TABLE terms (
    id INTEGER PRIMARY KEY, user TEXT, project TEXT, first_word INTEGER,
    src TEXT, pe TEXT, mt TEXT, import INTEGER);
CREATE INDEX terms_by_word ON terms (first_word);
CREATE TABLE blocks (user TEXT, rule TEXT, named TEXT, label TEXT, PRIMARY KEY (user, rule));
CREATE TABLE offers (
    user TEXT, project TEXT, segment BLOB, mt TEXT, ape TEXT, UNIQUE (user, project, segment));
CREATE TABLE verdicts (
    triplet INTEGER REFERENCES triplets ON DELETE CASCADE, user TEXT, project TEXT,
    old TEXT, new TEXT, was_kept INTEGER);
CREATE INDEX verdicts_by_edit ON verdicts (user, old, new);
CREATE INDEX verdicts_by_triplet ON verdicts (triplet);
CREATE TABLE trained (triplet INTEGER PRIMARY KEY REFERENCES triplets ON DELETE CASCADE);
CREATE TABLE team (triplet INTEGER PRIMARY KEY REFERENCES triplets ON DELETE CASCADE);
CREATE TABLE lessons (
    triplet INTEGER PRIMARY KEY REFERENCES triplets ON DELETE CASCADE,
    source INTEGER, views BLOB, touched BLOB, takes BLOB, rules TEXT, written BLOB, cues BLOB);
CREATE TABLE trials (
    triplet INTEGER PRIMARY KEY REFERENCES triplets ON DELETE CASCADE, trials BLOB);
CREATE INDEX triplets_in_force ON triplets (user, project, id, is_latest) WHERE is_latest;
CREATE TABLE scopes (
    user TEXT, project TEXT, revision INTEGER, tried INTEGER, calibration BLOB,
    UNIQUE (user, project))
"""
"""`lessons`, `trials` and `scopes` can be rebuilt from the rest. The team's scope has no user."""
_ADDED_IN_2 = """
CREATE {} TABLE matches (
    id INTEGER PRIMARY KEY, user TEXT, project TEXT, source BLOB, src TEXT, pe TEXT,
    import INTEGER, triplet INTEGER REFERENCES triplets ON DELETE CASCADE);
CREATE INDEX matches_by_triplet ON matches (triplet) WHERE triplet IS NOT NULL;
CREATE INDEX matches_by_source ON matches (user, source);
CREATE INDEX matches_by_import ON matches (import);
CREATE {} TABLE drafts (
    unit BLOB, texts BLOB, user TEXT, mt TEXT, ape TEXT, is_mt INTEGER, UNIQUE (unit, texts, user))
"""


class Store:
    def __init__(self, path: Path | None) -> None:
        """Open or create the file. With no path, the store is a throwaway one in RAM."""
        self._place = str(path or "the throwaway memory")
        self._path, self._lock = path and path.resolve(), threading.RLock()
        self._inherited: list[sqlite3.Connection] = []
        self._connect()

    def __reduce__(self) -> tuple[type, tuple[Path | None]]:
        return Store, (self._path,)

    def copy(self, path: Path | None) -> "Store":
        twin = Store(path)
        with self._lock, self._reporting():
            self._db.backup(twin._db)
            twin._upgrade()
        return twin

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """See one state of the store, whatever a writer does meanwhile."""
        with self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def writing(self, *, matters: bool = True) -> Iterator[sqlite3.Connection]:
        """Change all or nothing. What `matters` waits for other writers, and for the disk."""
        durability = f"synchronous={'FULL' if matters else 'NORMAL'}"
        with self._transaction("BEGIN IMMEDIATE", _PATIENCE_MS * matters, durability) as db:
            yield db

    def scrub(self) -> None:
        """Leave no trace of deleted rows in the file or its log."""
        with self._lock, self._reporting("Deleted text may remain in it, so run forget again"):
            self._db.execute("VACUUM")
            if self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("database is locked")

    @contextmanager
    def _transaction(
        self, begin: str, patience: int = _PATIENCE_MS, *settings: str
    ) -> Iterator[sqlite3.Connection]:
        with self._lock, self._reporting():
            if self._process != os.getpid():
                self._inherited.append(self._db)  # SQLite forbids even closing it after a fork.
                self._connect()
            elif self._stamps is not None and self._stamps != self._stamp():
                self._connect()
            for setting in (f"busy_timeout={patience}", *settings):
                self._db.execute(f"PRAGMA {setting}")
            with self._db:
                self._db.execute(begin)
                yield self._db

    def _connect(self) -> None:
        """In a folder that cannot be written, change nothing, and watch for others' changes."""
        self._process = os.getpid()
        self._stamps: list[tuple[int, int] | None] | None = None
        address = self._path.as_uri() if self._path else ":memory:"
        if self._path and not os.access(self._path.parent, os.W_OK):
            self._stamps = file, log = self._stamp()
            # Without a log there is no writer, and SQLite could not make the files it shares.
            address = f"{address}?{'mode=ro' if log else 'immutable=1'}" if file else ":memory:"
        with self._reporting():
            self._db = sqlite3.connect(
                address,
                _PATIENCE_MS / 1000,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            for setting in ("trusted_schema=0", "foreign_keys=1", "secure_delete=1"):
                self._db.execute(f"PRAGMA {setting}")
            if not self._version():
                self._create()
            self._upgrade()
            if self._stamps is not None:
                self._db.execute("PRAGMA query_only=1")
            storage.check_format({"format": self._version()}, _FORMAT, self._place)

    def _stamp(self) -> list[tuple[int, int] | None]:
        files = (Path(f"{self._path}{suffix}") for suffix in ("", "-wal"))
        return [(f.stat().st_mtime_ns, f.stat().st_size) if f.exists() else None for f in files]

    def _version(self) -> int:
        return self._db.execute("PRAGMA user_version").fetchone()[0]

    def _create(self) -> None:
        self._db.execute("PRAGMA page_size=16384")  # A lesson would fill most of a default page.
        self._db.execute("PRAGMA journal_mode=WAL")
        with self.writing() as db:
            if not self._version():
                for statement in [*_SCHEMA.split(";"), "PRAGMA user_version=1"]:
                    db.execute(statement)

    def _upgrade(self) -> None:
        """Add format 2's tables. A file that cannot be written gets empty ones in RAM."""
        if self._version() != 1:
            return
        if self._stamps is not None or (self._path and not os.access(self._path, os.W_OK)):
            self._db.execute("PRAGMA temp_store=MEMORY")
            self._db.executescript(_ADDED_IN_2.replace("{}", "TEMP"))
            self._db.execute("PRAGMA query_only=1")
            return
        with self.writing() as db:
            if self._version() == 1:
                for statement in _ADDED_IN_2.replace("{}", "").split(";"):
                    db.execute(statement)
                db.execute("PRAGMA user_version=2")

    @contextmanager
    def _reporting(self, outcome: str = "Nothing was changed") -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise PepeError(
                f"{self._place}: {error}. {outcome}. Check the free space, the "
                "permissions, and whether another command is writing."
            ) from error
        except sqlite3.DatabaseError as error:
            raise PepeError(
                f"{self._place}: the memory is damaged ({error}). Restore it from a copy."
            ) from error
        except UnicodeEncodeError as error:
            raise PepeError("The text holds half of a surrogate pair. Decode it again.") from error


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
