"""Quote marks and brackets, which are edited in pairs or not at all."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from fairseq_pepe.text.diffs import splice
from fairseq_pepe.text.segments import Proposal

# A single quote after a letter is an apostrophe, unless it closes one that opened a word.
_MARK = regex.compile(
    r"(?<!\w)['‘‚](?=\w)(?:.*?\S(['‘’])(?!\w))?|[[\p{Ps}\p{Pe}\p{Quotation_Mark}]--['’]]", regex.V1
)
_HALF = "its partner mark would not change with it"


def join_pairs(mt: str, proposals: Sequence[Proposal], least_score: float) -> list[Proposal]:
    """Join each proposal that changes one mark of a pair with the best for the other mark.

    One that finds no partner is doubted, unless mt lacks a mark or has one too many.
    """
    marks = _marks(mt)
    whole, halves = [], []
    for proposal in proposals:
        dropped = [
            n for n, at in enumerate(marks) if any(e.start <= at < e.end for e in proposal.edits)
        ]
        added = len(_marks(splice(mt, proposal.edits))) - len(marks) + len(dropped)
        if proposal.doubt or not (len(dropped) % 2 or added % 2) or (len(marks) % 2 and (added - len(dropped)) % 2):
            whole.append(proposal)
        else:
            halves.append((proposal, dropped, added))
    halves.sort(key=lambda half: half[0].edits[0].start)
    partners = _partners(mt, marks)
    joined, lone = [], {half[0] for half in halves}
    for number, (first, dropped, added) in enumerate(halves):
        for second, also_dropped, also_added in halves[number + 1 :]:
            score = (first.score + second.score) / 2
            is_pair = (
                first.edits[-1].end < second.edits[0].start + bool(dropped)
                and (added + also_added) % 2 == (len(dropped) + len(also_dropped)) % 2 == 0
                and (len(dropped) % 2 == 0 or any(partners.get(n) in also_dropped for n in dropped))
                and (
                    dropped
                    or not any(first.edits[-1].end <= at < second.edits[0].start for at in marks)
                )
            )
            if is_pair and score >= least_score:
                lone -= {first, second}
                joined.append(
                    replace(
                        first,
                        edits=first.edits + second.edits,
                        score=score,
                        reason=f"{first.reason}, with {second.reason}",
                    )
                )
    return whole + joined + [replace(p, doubt=_HALF) for p, _, _ in halves if p in lone]


def _marks(text: str) -> list[int]:
    found = _MARK.finditer(text, overlapped=True)
    return sorted(
        {place for mark in found for place in (mark.start(), mark.start(1)) if place >= 0}
    )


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
