"""A rule sees only mt. Here its proposals are held against src, and against its examples."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import regex

from fairseq_pepe.memory.history import writes_dotless_i
from fairseq_pepe.memory.rows import read_triplets
from fairseq_pepe.text.numbers import as_fractions
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Segment

_FINAL_MARK = regex.compile(r"(?r)([\p{Term}…])\s*")
_IN_NUMBER = regex.compile(r"(?<=\d)[.,](?=\d)")
_STEM = 4
_as_fractions = lru_cache(maxsize=8)(as_fractions)


def with_fractions(
    ask: Callable[[Sequence[Segment]], list[list[Proposal]]], segments: Sequence[Segment]
) -> list[list[Proposal]]:
    """Rules take the mark of 1.250 for one between thousands. Ask about its other reading too."""
    found = ask(segments)
    for segment, proposals in zip(segments, found, strict=True):
        mt, marks = _as_fractions(segment.src, segment.mt)
        for proposal in ask([replace(segment, mt=mt)])[0] if marks else ():
            if proposal.edits and all(
                e.start in marks and e.end == e.start + 1 for e in proposal.edits
            ):
                proposals.append(proposal)
    return found


def fitted(db: sqlite3.Connection, segment: Segment, proposal: Proposal) -> Proposal:
    for fit in (_dotted, _ending_as_before, _numbered_as_before):
        proposal = fit(db, segment, proposal)
    return proposal


def _numbered_as_before(db: sqlite3.Connection, segment: Segment, proposal: Proposal) -> Proposal:
    """A copy of src's 1.250 has a known value only if the examples' src used that mark too."""
    _, places = _as_fractions(segment.src, segment.mt)
    marks = {segment.mt[e.start] for e in proposal.edits if e.start in places and e.start < e.end}
    rows = read_triplets(db, proposal.examples) if marks else []
    shown = {mark for row in rows for mark in _IN_NUMBER.findall(row.src)}
    return proposal.vetoed("it may change a number") if shown and marks - shown else proposal


def _ending_as_before(db: sqlite3.Connection, segment: Segment, proposal: Proposal) -> Proposal:
    """A final stop comes or goes at the end alone, and only for a src that ends alike.

    So a label or a question gets no full stop.
    """
    if len(proposal.edits) != 1:
        return proposal
    (edit,), mt = proposal.edits, segment.mt
    mark = mt[edit.start : edit.end] + edit.text
    if not mark or mark != _final_mark(mark):
        return proposal
    rows = read_triplets(db, proposal.examples)
    at_end = [r for r in rows if (_final_mark(r.mt) == mark) != (_final_mark(r.pe) == mark)]
    if not rows or len(at_end) < len(rows):
        return proposal
    if edit.end < len(mt.rstrip()):
        return proposal.vetoed("it was made at the end of a segment alone")
    if segment.src.strip() and _final_mark(segment.src) not in (_final_mark(r.src) for r in rows):
        return proposal.doubted("src ends otherwise than where it was made")
    return proposal


def _final_mark(text: str) -> str:
    return found[1] if (found := _FINAL_MARK.match(text)) else ""


def _dotted(db: sqlite3.Connection, segment: Segment, proposal: Proposal) -> Proposal:
    """Make the capital of i an İ where the language or the user's rows call for it.

    A rule sees only mt, which may be too short to show its alphabet.
    """
    first = proposal.edits[0] if proposal.edits else None
    if not (first and first.text.startswith("I") and writes_dotless_i(db, segment)):
        return proposal
    stem = first.text[1:_STEM]
    taught = " ".join(row.pe for row in read_triplets(db, proposal.examples))
    if f"i{stem}" not in taught and f"İ{stem}" not in taught:
        return proposal
    if f"I{stem}" in taught or segment.mt.startswith(f"I{stem}", first.start):
        return proposal
    return replace(proposal, edits=(replace(first, text=f"İ{first.text[1:]}"), *proposal.edits[1:]))
