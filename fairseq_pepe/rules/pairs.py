"""Quote marks and brackets, which are edited in pairs or not at all."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import regex

from fairseq_pepe.text.diffs import splice
from fairseq_pepe.text.proposals import Proposal

_MARK = regex.compile(r"[[\p{Ps}\p{Pe}\p{Quotation_Mark}]--['‘’‚‛]]", regex.V1)
# A single quote is an apostrophe, unless it opens a word and another closes one.
_SINGLE_PAIR = regex.compile(r"(?<!\w)['‘’‚‛]\w.{0,300}?(?<!\s)['‘’](?!\w)")
_MOST_HALVES = 100
_HALF = "its partner mark would not change with it"


class _Half(NamedTuple):
    proposal: Proposal
    dropped: list[int]
    """The numbers of the marks of mt that it replaces or removes."""
    added: int


def join_pairs(mt: str, proposals: Sequence[Proposal], least_score: float) -> list[Proposal]:
    """Join each proposal that changes one mark of a pair with those for the other mark.

    One that finds no partner is vetoed, unless mt lacks a mark or has one too many.
    """
    marks = _marks(mt)
    whole, halves = [], []
    for proposal in proposals:
        half = _as_half(mt, marks, proposal) if proposal.is_sure else None
        if half is None:
            whole.append(proposal)
        else:
            halves.append(half)
    halves.sort(key=lambda half: half.proposal.edits[0].start)
    lone = dict.fromkeys(half.proposal for half in halves)
    for one, other in combinations(halves[:_MOST_HALVES], 2):
        first, second = one.proposal, other.proposal
        score = (first.score + second.score) / 2
        if score >= least_score and _are_partners(mt, marks, one, other):
            lone = {proposal: None for proposal in lone if proposal not in (first, second)}
            reason = f"{first.reason}, with {second.reason}"
            whole.append(
                replace(first, edits=first.edits + second.edits, score=score, reason=reason)
            )
    return whole + [proposal.vetoed(_HALF) for proposal in lone]


def _as_half(mt: str, marks: list[int], proposal: Proposal) -> _Half | None:
    edited = splice(mt, proposal.edits)
    new = _marks(edited)
    if [edited[at] for at in new] == [mt[at] for at in marks]:
        return None
    edits = proposal.edits
    dropped = [n for n, at in enumerate(marks) if any(e.start <= at < e.end for e in edits)]
    added = len(new) - len(marks) + len(dropped)
    evens_out = len(marks) % 2 and not len(new) % 2
    if evens_out or not (len(dropped) % 2 or added % 2):
        return None
    return _Half(proposal, dropped, added)


def _are_partners(mt: str, marks: list[int], one: _Half, other: _Half) -> bool:
    end, start = one.proposal.edits[-1].end, other.proposal.edits[0].start
    if end > start or (one.added + other.added) % 2 or (len(one.dropped) + len(other.dropped)) % 2:
        return False
    if len(one.dropped) % 2:
        partners = _partners(mt, marks)
        return any(partners.get(number) in other.dropped for number in one.dropped)
    return bool(mt[end:start].strip()) and not any(end <= at < start for at in marks)


def _marks(text: str) -> list[int]:
    singles = (at for pair in _SINGLE_PAIR.finditer(text) for at in (pair.start(), pair.end() - 1))
    return sorted({*singles, *(mark.start() for mark in _MARK.finditer(text))})


def _partners(text: str, marks: list[int]) -> dict[int, int]:
    """Map each opening mark's number to that of the next mark of its kind."""
    partners: dict[int, int] = {}
    waiting: dict[bool, int] = {}
    for number, place in enumerate(marks):
        is_quote = bool(regex.match(r"\p{Quotation_Mark}", text[place]))
        if is_quote in waiting:
            partners[waiting.pop(is_quote)] = number
        else:
            waiting[is_quote] = number
    return partners
