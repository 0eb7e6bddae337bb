"""Exact matches: a user's translations that came with no MT, as from a translation memory."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fairseq_pepe.memory.rows import text_key
from fairseq_pepe.text.languages import languages_agree
from fairseq_pepe.text.segments import Segment, Triplet


def source_of(segment: Segment) -> bytes:
    """The language follows the source's key, so that one range holds all its translations."""
    return text_key(segment.src) + segment.language.encode()


class Match(NamedTuple):
    pe: str
    language: str
    project: str
    batch: int | None


def find_match(db: sqlite3.Connection, segment: Segment) -> Match | None:
    """Find the latest in the segment's language. If it names none, there must be just one.

    Where one import gave the source several translations, the MT chooses among them.
    """
    key = text_key(segment.src)
    rows = db.execute(
        "SELECT source, pe, project, import FROM matches"
        " WHERE user = ? AND source BETWEEN ? AND ? AND project IN (?, '')"
        " ORDER BY project DESC, id DESC",
        (segment.user, key, key + b"\xff", segment.project),
    )
    every = (Match(pe, source[len(key) :].decode(), *rest) for source, pe, *rest in rows)
    found = [match for match in every if languages_agree(match.language, segment.language)]
    if not found or segment.shares_source:
        return None
    latest = found[0]
    rivals = [match for match in found if match.project == latest.project]
    if not segment.language and not all(
        languages_agree(m.language, latest.language) for m in rivals
    ):
        return None
    variants = (match for match in rivals if match.batch and match.batch == latest.batch)
    return next((match for match in variants if match.pe.strip() == segment.mt.strip()), latest)


def is_news(db: sqlite3.Connection, variants: Sequence[Triplet]) -> bool:
    """Importing an old file again does not take back a later correction."""
    first = variants[0]
    found = db.execute(
        "SELECT pe FROM matches INDEXED BY matches_by_source"
        " WHERE user = ? AND source = ? AND project = ? AND triplet IS NULL"
        " ORDER BY id DESC LIMIT ?",
        (first.user, source_of(first), first.project, len(variants)),
    ).fetchall()
    return found[::-1] != [(variant.pe,) for variant in variants]


def add_match(
    db: sqlite3.Connection, pair: Triplet, batch: int | None, triplet: int | None = None
) -> None:
    """The latest wins. Earlier ones stay, for when its import is undone."""
    db.execute(
        "INSERT INTO matches VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (pair.user, pair.project, source_of(pair), pair.src, pair.pe, batch, triplet),
    )


def correct_match(db: sqlite3.Connection, triplet: Triplet, number: int) -> None:
    """Let a post-edit replace its source's match, for as long as the post-edit is stored."""
    if (match := find_match(db, triplet)) and match.pe != triplet.pe:
        add_match(db, replace(triplet, language=match.language or triplet.language), None, number)


def count_matches(db: sqlite3.Connection) -> dict[str, int]:
    query = "SELECT user, count(DISTINCT source) FROM matches GROUP BY user"
    return dict(db.execute(query))


def export(db: sqlite3.Connection, user: str) -> Iterator[Triplet]:
    query = "SELECT project, src, pe, max(id) FROM matches WHERE user = ? GROUP BY source, project"
    for project, src, pe, _ in db.execute(f"{query} ORDER BY 4", (user,)):
        yield Triplet(user, src, "", pe, project=project)
