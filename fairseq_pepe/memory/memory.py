"""Everything that the memory proposes for a segment."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from fairseq_pepe.memory import glossary, matches, offers, rulebook, team
from fairseq_pepe.memory.lessons import MOST_UNITS
from fairseq_pepe.memory.proposer import propose
from fairseq_pepe.memory.scopes import Scope, Scopes
from fairseq_pepe.memory.store import Store, read_triplets, segment_key
from fairseq_pepe.memory.units import read_text
from fairseq_pepe.text.diffs import edits_between
from fairseq_pepe.text.segments import NO_PROJECT, Proposal, Segment, Triplet

_UNITS_AT_ONCE = 30_000


@dataclass
class Advice:
    """One segment's proposals, each list with the best first."""

    recalled: Proposal | None = None
    terms: list[Proposal] = field(default_factory=list)
    own: list[Proposal] = field(default_factory=list)
    team: list[Proposal] = field(default_factory=list)


class Memory:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._scopes = Scopes()

    def advise(self, segments: Sequence[Segment], *, explain: bool = False) -> list[Advice]:
        groups: dict[tuple[str, str], list[tuple[Segment, Advice]]] = defaultdict(list)
        with self.store.reading() as db:
            advice = [Advice(_recall(db, segment)) for segment in segments]
            for segment, item in zip(segments, advice, strict=True):
                if item.recalled is None and segment.mt.strip():
                    groups[segment.user, segment.project].append((segment, item))
            for (user, project), group in groups.items():
                own = self._scopes.get(db, user, project)
                for segment, item in group:
                    item.terms = list(
                        glossary.propose(db, segment, own.experience if own else None)
                    )
                for batch in _batches(group):
                    self._apply_rules(db, own, batch, explain)
        return advice

    def without_undone(self, segment: Segment, proposals: Iterable[Proposal]) -> list[Proposal]:
        """Doubt each proposal with an edit that the user keeps undoing."""
        with self.store.reading() as db:
            return [_unless_undone(db, segment, proposal) for proposal in proposals]

    def examples(self, numbers: Iterable[int]) -> list[Triplet]:
        with self.store.reading() as db:
            return read_triplets(db, numbers)

    def _apply_rules(
        self,
        db: sqlite3.Connection,
        own: Scope | None,
        batch: list[tuple[Segment, Advice]],
        explain: bool,
    ) -> None:
        segments = [segment for segment, _ in batch]
        blocked = rulebook.blocked(db, segments[0].user)
        if own:
            found = propose(*own, segments, origin="memory", blocked=blocked, explain=explain)
            for (_, item), proposals in zip(batch, found, strict=True):
                item.own = [replace(p, is_news=_is_news(db, p)) for p in proposals]
        if shared := self._scopes.get(db, None, NO_PROJECT):
            found = propose(*shared, segments, origin="team", blocked=blocked, explain=False)
            for (segment, item), proposals in zip(batch, found, strict=True):
                item.team = [
                    _unless_refused(own, segment, _unless_undone(db, segment, proposal))
                    for proposal in proposals
                    if not proposal.doubt or proposal.is_blocked
                ]


def _recall(db: sqlite3.Connection, segment: Segment) -> Proposal | None:
    found = db.execute(
        "SELECT id, mt, pe FROM triplets INDEXED BY triplets_by_segment"
        " WHERE user = ? AND segment = ? AND is_latest AND project IN (?, '')"
        " ORDER BY project DESC",
        (segment.user, segment_key(segment), segment.project),
    ).fetchone()
    if found is None:
        return _match(db, segment)
    number, mt, pe = found
    if mt != segment.mt:
        pe = segment.mt.replace(segment.mt.strip(), pe.strip())
    reason = "this user's own post-edit of this segment"
    return Proposal(edits_between(segment.mt, pe), math.inf, "memory", reason, (number,))


def _match(db: sqlite3.Connection, segment: Segment) -> Proposal | None:
    if not segment.mt.strip() or (match := matches.find_match(db, segment)) is None:
        return None
    pe = segment.mt.replace(segment.mt.strip(), match.pe.strip())
    reason = "an exact match in this user's translation memory"
    return Proposal(edits_between(segment.mt, pe), math.inf, "memory", reason)


def _is_news(db: sqlite3.Connection, proposal: Proposal) -> bool:
    query = "SELECT 1 FROM trained WHERE triplet = ?"
    return bool(proposal.examples) and not db.execute(query, proposal.examples[:1]).fetchone()


def _unless_undone(db: sqlite3.Connection, segment: Segment, proposal: Proposal) -> Proposal:
    if not proposal.doubt and any(offers.keeps_undoing(db, segment, e) for e in proposal.edits):
        return replace(proposal, doubt="it was undone the last three times that it was offered")
    return proposal


def _unless_refused(own: Scope | None, segment: Segment, proposal: Proposal) -> Proposal:
    if own is None or proposal.doubt:
        return proposal
    refused = any(team.has_refused(own.experience, segment.mt, edit) for edit in proposal.edits)
    return replace(proposal, doubt="this user has passed it up") if refused else proposal


def _batches(group: list[tuple[Segment, Advice]]) -> Iterable[list[tuple[Segment, Advice]]]:
    """Leave out what is too long for rules, and bound the arrays that the rest needs."""
    batch: list[tuple[Segment, Advice]] = []
    units = 0
    for member in group:
        size = len(read_text(member[0].mt).units)
        if size <= MOST_UNITS:
            batch.append(member)
            units += size
        else:
            doubt = f"rules apply to segments of up to {MOST_UNITS:,} words and marks"
            member[1].own.append(Proposal((), -math.inf, "memory", doubt=doubt))
        if units >= _UNITS_AT_ONCE:
            yield batch
            batch, units = [], 0
    if batch:
        yield batch
