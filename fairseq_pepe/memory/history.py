"""A user's latest post-edits as text, for the few questions that lessons cannot answer."""

import sqlite3

from fairseq_pepe.text.capitals import has_dotless_i
from fairseq_pepe.text.segments import NO_PROJECT, Segment, Triplet

_MOST_SEARCHED = 5000
_ROWS_FOR_ALPHABET = 50


def latest_rows(
    db: sqlite3.Connection, asker: Segment, most: int, *, src: str = "*", pe: str = "*"
) -> dict[int, Triplet]:
    """Return rows by their numbers, the newest first, whose src and pe match these globs."""
    query = (
        "SELECT id, src, mt, pe FROM (SELECT * FROM triplets"
        " WHERE is_latest AND user = ? AND project = ? ORDER BY id DESC LIMIT ?)"
        " WHERE src GLOB ? AND pe GLOB ? LIMIT ?"
    )
    rows = [
        row
        for project in dict.fromkeys([asker.project, NO_PROJECT])
        for row in db.execute(query, (asker.user, project, _MOST_SEARCHED, src, pe, most))
    ]
    return {number: Triplet(asker.user, *texts) for number, *texts in rows[:most]}


def writes_dotless_i(db: sqlite3.Connection, segment: Segment) -> bool:
    if segment.language or has_dotless_i([segment.mt]):
        return has_dotless_i([segment.mt], segment.language)
    return has_dotless_i([row.pe for row in latest_rows(db, segment, _ROWS_FOR_ALPHABET).values()])
