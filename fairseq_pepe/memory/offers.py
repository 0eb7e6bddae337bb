"""What `edit` offered, and whether the user kept each of its edits."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress

from rapidfuzz.distance import Levenshtein

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory.reach import Shelf
from fairseq_pepe.memory.rows import segment_key
from fairseq_pepe.memory.store import Store
from fairseq_pepe.rules.counting.chances import IN_A_ROW
from fairseq_pepe.rules.units import split_units
from fairseq_pepe.text.diffs import edits_between, splice
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Edit, Segment, Triplet

_MOST_OFFERS = 200_000
_MOST_EDITS = 50


def record_offers(store: Store, offered: Mapping[Segment, str]) -> None:
    """Editing never waits or fails for this: a folder may be read-only, full or busy."""
    with suppress(PepeError):
        with store.reading() as db:
            rows = [
                (*Shelf.of(segment), key, segment.context, segment.mt, ape)
                for segment, ape in offered.items()
                if ape != (find_offer(db, segment, key := segment_key(segment)) or segment.mt)
            ]
        if rows:
            with store.writing(matters=False) as db:
                db.executemany(
                    "REPLACE INTO offers (user, project, language, segment, context, mt, ape)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?)",
                    rows,
                )
                db.execute(
                    "DELETE FROM offers WHERE rowid <= (SELECT max(rowid) FROM offers) - ?",
                    (_MOST_OFFERS,),
                )


def find_offer(db: sqlite3.Connection, segment: Segment, key: bytes) -> str | None:
    rows = db.execute(
        "SELECT ape FROM offers WHERE user = ?1 AND project = ?2 AND languages_agree(language, ?3)"
        " AND segment = ?4 AND (?5 = '' OR context IN (?5, '')) ORDER BY rowid DESC",
        (*Shelf.of(segment), key, segment.context),
    )
    return next((ape for (ape,) in rows), None)


def record_verdicts(db: sqlite3.Connection, number: int, triplet: Triplet, ape: str | None) -> None:
    """Note each offered edit as kept or undone. Making an undone edit oneself counts as keeping."""
    mt, verdicts = triplet.mt, {}
    if ape is not None and ape != mt:
        pe = split_units(triplet.pe)
        before = Levenshtein.distance(split_units(mt), pe)
        for edit in edits_between(mt, ape)[:_MOST_EDITS]:
            after = Levenshtein.distance(split_units(splice(mt, [edit])), pe)
            verdicts[_name(mt, edit)] = after < before
    if db.execute("SELECT 1 FROM verdicts WHERE user = ?", (triplet.user,)).fetchone():
        for edit in edits_between(mt, triplet.pe)[:_MOST_EDITS]:
            if _latest(db, triplet, _name(mt, edit)):
                verdicts[_name(mt, edit)] = True
    db.executemany(
        "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?)",
        [(number, triplet.user, triplet.project, *name, kept) for name, kept in verdicts.items()],
    )


def unless_undone(db: sqlite3.Connection, segment: Segment, proposal: Proposal) -> Proposal:
    if proposal.is_sure and any(_keeps_undoing(db, segment, edit) for edit in proposal.edits):
        return proposal.vetoed("it was undone the last three times that it was offered")
    return proposal


def _keeps_undoing(db: sqlite3.Connection, segment: Segment, edit: Edit) -> bool:
    return _latest(db, segment, _name(segment.mt, edit)) == [False] * IN_A_ROW


def _latest(db: sqlite3.Connection, segment: Segment, name: tuple[str, str]) -> list[bool]:
    rows = db.execute(
        "SELECT was_kept FROM verdicts v JOIN triplets ON id = triplet WHERE is_latest"
        " AND v.user = ? AND old = ? AND new = ? AND v.project IN (?, '')"
        " AND languages_agree(language, ?) ORDER BY id DESC LIMIT ?",
        (segment.user, *name, segment.project, segment.language, IN_A_ROW),
    )
    return [bool(row[0]) for row in rows]


def _name(mt: str, edit: Edit) -> tuple[str, str]:
    return mt[edit.start : edit.end].strip(), edit.text.strip()
