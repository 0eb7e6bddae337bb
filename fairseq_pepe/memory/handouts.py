"""The MT that was handed out for each source, to compare with its finished translation.

A connector sends no id, and spells markup in its own way. So a source is found by its words, and
the MT takes on the markup of whoever asks:

    handed out   Delete [X7X]?   ->  [X7X] löschen?
    asked for    Delete %s?      ->  %s löschen?
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fairseq_pepe.memory.rows import text_key
from fairseq_pepe.memory.store import Store
from fairseq_pepe.text.diffs import splice
from fairseq_pepe.text.languages import languages_agree
from fairseq_pepe.text.markup import find_markup, markup_spans
from fairseq_pepe.text.segments import Edit, Segment

_MOST_HANDOUTS = 500_000


class Handout(NamedTuple):
    segment: Segment
    ape: str


def record_handouts(store: Store, handouts: Iterable[Handout], *, waits: bool = True) -> None:
    rows = [
        (_words(s.src), text_key(s.src), s.user, s.project, s.language, s.src, s.mt, ape)
        for s, ape in handouts
        if s.src.strip() and s.mt.strip()
    ]
    if rows:
        with store.writing(matters=waits) as db:
            db.executemany("REPLACE INTO handouts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            db.execute(
                "DELETE FROM handouts WHERE rowid <= (SELECT max(rowid) FROM handouts) - ?",
                (_MOST_HANDOUTS,),
            )


def is_empty(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM handouts LIMIT 1").fetchone() is None


def find_handout(
    db: sqlite3.Connection, asked: Segment, *, of_anyone: bool = False
) -> tuple[str, str] | None:
    """Return the latest mt and ape that this user got for a source, at best in this project.

    `of_anyone` falls back on the MT that another user got, without the edits made for them.
    """
    rows = db.execute(
        "SELECT user, language, src, mt, ape FROM handouts WHERE words = ?1 AND (user = ?2 OR ?3)"
        " ORDER BY user = ?2 DESC, project = ?4 DESC, source = ?5 DESC, rowid DESC",
        (_words(asked.src), asked.user, of_anyone, asked.project, text_key(asked.src)),
    ).fetchall()
    rows = [row for row in rows if languages_agree(row[1], asked.language)]
    if not all(languages_agree(row[1], rows[0][1]) for row in rows) and not asked.language:
        return None
    ours = find_markup(asked.src)
    for user, _, src, mt, ape in rows:
        theirs = find_markup(src)
        if len(theirs) in (0, len(ours)):  # Some connectors leave the markup out.
            offered = ape if user == asked.user else mt
            return _respelled(mt, theirs, ours), _respelled(offered, theirs, ours)
    return None


def _words(src: str) -> bytes:
    bare = splice(src, (Edit(start, end, "") for start, end in markup_spans(src)))
    return text_key("".join(bare.split()))


def _respelled(text: str, old: Sequence[str], new: Sequence[str]) -> str:
    """Where one old spelling stands for several new ones, they come in the source's order."""
    waiting: dict[str, list[str]] = {}
    for before, after in zip(old, new, strict=False):
        waiting.setdefault(before, []).append(after)
    spans = ((start, end, waiting.get(text[start:end])) for start, end in markup_spans(text))
    return splice(text, [Edit(start, end, left.pop(0)) for start, end, left in spans if left])
