"""Taking or dropping each of a segment's proposals, whole."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from fairseq_pepe.editing.guards import objection
from fairseq_pepe.memory.memory import Advice
from fairseq_pepe.text.diffs import splice
from fairseq_pepe.text.segments import Edit, Proposal, Segment

Check = Callable[[str], str | None]
"""Says why the place that a segment came from cannot take a text, if it cannot."""


@dataclass(frozen=True)
class Decision:
    text: str
    made: list[tuple[Edit, Proposal]]
    """In the order of mt."""
    declined: list[Proposal]
    """Each with its doubt."""


def decide(
    segment: Segment,
    advice: Advice,
    network: Sequence[Proposal],
    memory_first: bool,
    check: Check | None = None,
) -> Decision:
    """Ask the glossary, then the newest corrections, the network and the memory, and the team."""
    if recalled := advice.recalled:
        made = [(edit, recalled) for edit in recalled.edits]
        text = splice(segment.mt, recalled.edits)
        if check and (doubt := check(text)):
            return Decision(segment.mt, [], [replace(recalled, doubt=doubt)])
        return Decision(text, made, [])
    ended = [p for p in (*advice.own, *advice.team) if p.is_blocked or p.is_retired]
    # The network has weighed for itself the refusals that it was trained on.
    network = _without([p for p in ended if p.is_blocked or p.is_news], network)
    own, team = _without(ended, advice.own), _without(ended, advice.team)
    early = [p for p in own if memory_first or p.is_news]
    late = [p for p in own if not (memory_first or p.is_news)]
    return take_in_order(segment, [*advice.terms, *early, *network, *late, *team], check)


def take_in_order(
    segment: Segment, proposals: Iterable[Proposal], check: Check | None = None
) -> Decision:
    """Take each proposal that is safe together with those taken before it."""
    mt, text = segment.mt, segment.mt
    made: dict[Edit, Proposal] = {}
    declined = []
    for proposal in proposals:
        edits = [edit for edit in proposal.edits if edit not in made]
        if proposal.edits and not edits:
            continue
        doubt = proposal.doubt
        if not doubt and any(_collide(mt, edit, other) for edit in edits for other in made):
            doubt = "a surer edit takes its place"
        if not doubt:
            edited = splice(mt, sorted([*made, *edits], key=_place))
            doubt = objection(segment.src, text, edited, numbers=proposal.may_change_numbers) or ""
            doubt = doubt or (check and check(edited)) or ""
        if doubt:
            declined.append(replace(proposal, doubt=doubt))
        else:
            made |= dict.fromkeys(edits, proposal)
            text = edited
    real = [(e, made[e]) for e in sorted(made, key=_place) if mt[e.start : e.end] != e.text]
    return Decision(text, real, declined)


def _without(ended: Sequence[Proposal], proposals: Sequence[Proposal]) -> list[Proposal]:
    """Doubt each proposal that would make an edit of an ended rule."""
    why = {edit: proposal.doubt for proposal in ended for edit in proposal.edits}
    doubts = (next((why[edit] for edit in p.edits if edit in why), "") for p in proposals)
    return [
        replace(p, doubt=doubt) if doubt and not p.doubt else p
        for p, doubt in zip(proposals, doubts, strict=True)
    ]


def _place(edit: Edit) -> tuple[int, int]:
    return edit.start, edit.end


def _collide(mt: str, one: Edit, other: Edit) -> bool:
    """Say whether two edits overlap, or one inserts or deletes right beside the other."""
    first, second = sorted((one, other), key=_place)
    if second.start < first.end:
        return True
    is_loose = any(edit.start == edit.end or not edit.text for edit in (one, other))
    is_space = any(not (mt[e.start : e.end] + e.text).strip() for e in (one, other))
    if is_space:
        return first.start == second.start
    return is_loose and second.start - first.end < 2 and not mt[first.end : second.start].strip()
