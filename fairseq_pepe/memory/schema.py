"""The memory's tables, and bringing an older file's up to them.

The rest follows from what stands here. `forget` erases from every table with a column `user`, and
`undo` from every table with a column `import`. Rows that refer to a triplet go with it. To migrate,
each table that differs is made anew with the rows that it had, so a new column needs a default.
"""

import sqlite3
from contextlib import closing

FORMAT = 3
_TRIPLET = "INTEGER REFERENCES triplets ON DELETE CASCADE"
_BLANK = "TEXT NOT NULL DEFAULT ''"
_ONE_TRIPLET = "INTEGER PRIMARY KEY REFERENCES triplets ON DELETE CASCADE"

_KEPT = f"""
CREATE TABLE imports (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, time TEXT);

CREATE TABLE triplets (
    id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT, project TEXT, segment BLOB,
    src TEXT, mt TEXT, pe TEXT, ape TEXT, import INTEGER, is_latest INTEGER,
    language {_BLANK}, context {_BLANK},
    is_direct INTEGER NOT NULL DEFAULT 0, is_repeat INTEGER NOT NULL DEFAULT 0);
CREATE INDEX triplets_by_segment ON triplets (user, segment);
CREATE INDEX triplets_by_import ON triplets (import);
CREATE INDEX triplets_in_force ON triplets (user, project, language, id, is_latest)
    WHERE is_latest;

CREATE TABLE matches (
    id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT, project TEXT, source BLOB, src TEXT, pe TEXT,
    import INTEGER, triplet {_TRIPLET}, context {_BLANK},
    language TEXT AS (CAST(substr(source, 13) AS TEXT)));
CREATE INDEX matches_by_triplet ON matches (triplet) WHERE triplet IS NOT NULL;
CREATE INDEX matches_by_source ON matches (user, source);
CREATE INDEX matches_by_place ON matches (user, project, language);
CREATE INDEX matches_by_import ON matches (import);

CREATE TABLE match_trials (
    triplet {_ONE_TRIPLET}, user TEXT, batch INTEGER REFERENCES imports ON DELETE CASCADE,
    gain INTEGER);
CREATE INDEX match_trials_by_batch ON match_trials (batch, user);

CREATE TABLE terms (
    id INTEGER PRIMARY KEY, user TEXT, project TEXT, first_word INTEGER,
    src TEXT, pe TEXT, mt TEXT, import INTEGER, language {_BLANK});
CREATE INDEX terms_by_place ON terms (user, project, language);
CREATE INDEX terms_by_word ON terms (first_word);
CREATE INDEX terms_by_start ON terms (substr(src, 1, 4));

CREATE TABLE members (project TEXT, user TEXT, PRIMARY KEY (project, user));
CREATE TABLE ever_members (project TEXT, user TEXT, PRIMARY KEY (project, user));

CREATE TABLE blocks (
    user TEXT, rule TEXT, named TEXT, label TEXT, project {_BLANK},
    PRIMARY KEY (user, project, rule));

CREATE TABLE pins (
    user TEXT, project TEXT, language TEXT, name TEXT, old TEXT, new TEXT, numbers TEXT,
    is_written INTEGER, PRIMARY KEY (user, project, language, name));

CREATE TABLE offers (
    user TEXT, project TEXT, segment BLOB, mt TEXT, ape TEXT, language {_BLANK}, context {_BLANK},
    hints {_BLANK}, UNIQUE (user, project, segment, language, context));

CREATE TABLE verdicts (
    triplet {_TRIPLET}, user TEXT, project TEXT, old TEXT, new TEXT, was_kept INTEGER);
CREATE INDEX verdicts_by_edit ON verdicts (user, old, new);
CREATE INDEX verdicts_by_triplet ON verdicts (triplet);

CREATE TABLE outcomes (triplet {_TRIPLET}, user TEXT, trial TEXT, kept REAL);
CREATE INDEX outcomes_by_trial ON outcomes (user, trial, triplet);
CREATE INDEX outcomes_by_triplet ON outcomes (triplet);

CREATE TABLE drafts (
    unit BLOB, texts BLOB, user TEXT, mt TEXT, ape TEXT, is_mt INTEGER, UNIQUE (unit, texts, user));

CREATE TABLE handouts (
    words BLOB, source BLOB, user TEXT, project TEXT, language TEXT, src TEXT, mt TEXT, ape TEXT,
    UNIQUE (words, source, user, project, language));

CREATE TABLE translations (asked BLOB PRIMARY KEY, user TEXT, day INTEGER, mt TEXT);

CREATE TABLE watched (
    user TEXT, file BLOB, source BLOB, texts BLOB, UNIQUE (user, source, texts, file));

CREATE TABLE documents (
    id TEXT PRIMARY KEY, user TEXT, project TEXT, name TEXT, options TEXT, size INTEGER,
    digest BLOB, last_triplet INTEGER, last_match INTEGER, content BLOB);

CREATE TABLE document_visits (
    document TEXT PRIMARY KEY REFERENCES documents ON DELETE CASCADE, user TEXT, place INTEGER,
    time REAL, download BLOB);

CREATE TABLE document_work (
    document TEXT REFERENCES documents ON DELETE CASCADE, user TEXT, unit BLOB,
    mt TEXT, text TEXT, ape TEXT, confirmed TEXT, context TEXT, UNIQUE (document, unit));

CREATE TABLE downloads (
    user TEXT, written BLOB, mt TEXT, text TEXT, confirmed TEXT, UNIQUE (user, written));

CREATE TABLE trained (triplet {_ONE_TRIPLET});

CREATE TABLE team (triplet {_ONE_TRIPLET});
"""
"""What users gave, which nothing can bring back."""

_DERIVED = f"""
CREATE TABLE lessons (triplet {_ONE_TRIPLET}, checksum INTEGER,
    source INTEGER, views BLOB, touched BLOB, takes BLOB, rules TEXT, written BLOB, cues BLOB);

CREATE TABLE trials (triplet {_ONE_TRIPLET}, trials BLOB);

CREATE TABLE recalls (
    triplet {_ONE_TRIPLET}, user TEXT, project TEXT, language TEXT, is_direct INTEGER,
    earlier INTEGER, same INTEGER, is_repeat INTEGER, is_slip INTEGER, gain INTEGER);
CREATE INDEX recalls_by_user ON recalls (user, is_direct);

CREATE TABLE shapes (triplet {_ONE_TRIPLET}, shape INTEGER, kind TEXT, was_clean INTEGER);
CREATE INDEX shapes_by_shape ON shapes (shape);
CREATE INDEX shapes_tried ON shapes (kind) WHERE kind IS NOT NULL;

CREATE TABLE match_shapes (
    pair INTEGER PRIMARY KEY REFERENCES matches ON DELETE CASCADE, shape INTEGER);
CREATE INDEX match_shapes_by_shape ON match_shapes (shape);

CREATE TABLE scopes (
    user TEXT, project TEXT, language TEXT, revision INTEGER, tried INTEGER, calibration BLOB,
    UNIQUE (user, project, language));
"""
"""What `derived.rebuild` works out. `scopes` has a row a shelf, the team's with no user."""


def tables_with(db: sqlite3.Connection, column: str) -> list[str]:
    return [table for table in _parts(db, "table") if column in _columns(db, table)]


def lacks_derived_tables(db: sqlite3.Connection) -> bool:
    with closing(_blank(_DERIVED)) as wanted:
        return not _parts(wanted, "table").keys() <= _parts(db, "table").keys()


def reset_derived(db: sqlite3.Connection) -> None:
    """Make the derived tables anew, and empty."""
    with closing(_blank(_DERIVED)) as wanted:
        for table, statement in _parts(wanted, "table").items():
            db.execute(f"DROP TABLE IF EXISTS {table}")
            db.execute(statement)
        for statement in _parts(wanted, "index").values():
            db.execute(statement)


def migrate(db: sqlite3.Connection) -> None:
    """Give a blank or older file today's kept tables. Foreign keys must be off meanwhile."""
    with closing(_blank(_KEPT)) as wanted:
        present = _parts(db, "table")
        for table, statement in _parts(wanted, "table").items():
            if table not in present:
                db.execute(statement)
            elif present[table] != statement:
                _remake(db, table, statement)
        present = _parts(db, "index")
        for index, statement in _parts(wanted, "index").items():
            if present.get(index) != statement:
                db.execute(f"DROP INDEX IF EXISTS {index}")
                db.execute(statement)
    db.execute(f"PRAGMA user_version={FORMAT}")


def _remake(db: sqlite3.Connection, table: str, statement: str) -> None:
    last_id = db.execute(
        "SELECT seq, name FROM sqlite_sequence WHERE name = ?", (table,)
    ).fetchall()
    db.execute(f"CREATE TABLE moving AS SELECT * FROM {table} ORDER BY rowid")
    db.execute(f"DROP TABLE {table}")
    db.execute(statement)
    db.executemany("INSERT INTO sqlite_sequence (seq, name) VALUES (?, ?)", last_id)
    columns = ", ".join(name for name in _columns(db, table) if name in _columns(db, "moving"))
    db.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM moving ORDER BY rowid")
    db.execute("DROP TABLE moving")


def _blank(script: str) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    db.executescript(script)
    return db


def _parts(db: sqlite3.Connection, kind: str) -> dict[str, str]:
    """Map the names of our tables or indexes to their SQL. A virtual table's own are left out."""
    query = """
        SELECT name, sql FROM sqlite_master AS part
        WHERE type = ? AND name NOT LIKE 'sqlite%' AND name NOT GLOB '*[^a-z_0-9]*'
        AND NOT EXISTS (SELECT 1 FROM sqlite_master
            WHERE sql LIKE 'CREATE VIRTUAL%' AND part.name GLOB name || '_*')"""
    return dict(db.execute(query, (kind,)))


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    return [column for _, column, *_ in db.execute(f"PRAGMA table_info({table})")]
