"""Choosing the few unsure proposals that are worth a glance.

mt          Das Handy ist sehr gut.
edit        Handy -> Telefon                 made
unsure      sehr gut -> prima, 0.6           suggested
unsure      gut -> toll, 0.5                 dropped: it collides with a better one
unsure      Das Handy -> Der Apparat, 0.5    dropped: it collides with an edit
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from fairseq_pepe.editing.draft import Draft
from fairseq_pepe.text.proposals import LEAST_SUGGESTED, Proposal, Status

MOST_SUGGESTIONS = 3
_MOST_TRIED = 30
"""It bounds the guards' work on a long segment."""


class Suggested(NamedTuple):
    proposal: Proposal
    """It has only those edits that are not made already."""
    text: str
    """The edited text with this one taken."""


def suggest(
    draft: Draft, proposals: Iterable[Proposal], objection: Callable[[Proposal], str | None]
) -> list[Suggested]:
    """`draft` has the edits that were made, and `objection` asks the guards about one more."""
    made, others = {*draft.edits}, Draft(draft.mt)
    chosen: list[Suggested] = []
    for whole in islice(_best_first(proposals), _MOST_TRIED):
        proposal = replace(whole, edits=tuple(edit for edit in whole.edits if edit not in made))
        if not proposal.edits or _collides(proposal, (draft, others)) or objection(proposal):
            continue
        text = draft.text(proposal.edits)
        if text not in (draft.text(), *(earlier.text for earlier in chosen)):
            others.take(proposal.edits)
            chosen.append(Suggested(proposal, text))
        if len(chosen) == MOST_SUGGESTIONS:
            break
    return chosen


def _best_first(proposals: Iterable[Proposal]) -> list[Proposal]:
    likely = (p for p in proposals if p.status is Status.UNSURE and p.score >= LEAST_SUGGESTED)
    return sorted(likely, key=lambda proposal: -proposal.score)


def _collides(proposal: Proposal, drafts: Sequence[Draft]) -> bool:
    return any(draft.collides(edit) for draft in drafts for edit in proposal.edits)
