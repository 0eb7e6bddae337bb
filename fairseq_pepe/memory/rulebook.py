"""A user's rules by name: listing them, and blocking one."""

import sqlite3
from typing import NamedTuple

import numpy as np

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory import people, scopes
from fairseq_pepe.memory.chances import IN_A_ROW, find_chances
from fairseq_pepe.memory.experience import Experience
from fairseq_pepe.memory.rules import SHAPES, Rule
from fairseq_pepe.memory.store import Store
from fairseq_pepe.memory.tally import Ints, Tally
from fairseq_pepe.memory.units import STEMS, View

_VARIANTS = [n for n, shape in enumerate(SHAPES) if shape[0] in (View.LOWERED, *STEMS)]
"""Shapes that only carry a literal rule over to other forms of its word."""


class RuleRecord(NamedTuple):
    rule: Rule
    took: int
    met: int
    is_retired: bool


def list_rules(db: sqlite3.Connection, user: str, project: str) -> list[RuleRecord]:
    """Return a user's rules: those taken most, and at most of their chances, first."""
    experience = scopes.load_experience(db, user, project)
    if experience is None or not len(experience.takes):
        return []
    keys, sources = experience.takes["rule"], experience.sources[experience.take_rows]
    plain = np.flatnonzero(~np.isin(experience.takes["shape"], _VARIANTS))
    takes = plain[np.unique(keys[plain], return_index=True)[1]]
    patterns, now, taken = experience.take_patterns[takes], len(experience), Tally(keys, sources)
    shapes, places, _ = find_chances(experience, experience.takes["shape"][takes], patterns)
    chances = Tally(
        experience.sites.patterns(shapes, places), experience.sources[experience.sites.rows[places]]
    )
    since = taken.latest(keys[takes], now)[:, 0] + 1
    against = chances.count(patterns, now, since)
    against += taken.count(experience.takes["inverse"][takes], now, since)
    columns = (
        takes,
        taken.count(keys[takes], now),
        chances.count(patterns, now),
        against >= IN_A_ROW,
    )
    records = [
        RuleRecord(experience.rule(take), *counts)
        for take, *counts in zip(*(column.tolist() for column in columns), strict=True)
    ]
    return sorted(records, key=lambda r: (-(r.took**2) / (r.met + 1), str(r.rule)))


def blocked(db: sqlite3.Connection, user: str) -> dict[str, str]:
    """Map the names of a user's blocked rules to their labels. A variant has none."""
    query = "SELECT rule, iif(rule = named, label, '') FROM blocks WHERE user = ?"
    return dict(db.execute(query, (user,)))


def block(store: Store, user: str, name: str) -> Rule:
    """Block one of the user's rules or the team's, with its variants."""
    with store.writing() as db:
        projects = [project for who, project, _ in people.count_rows(db) if who == user]
        cache = scopes.Scopes()
        for scope in (*(cache.get(db, user, p) for p in projects), cache.get(db, None, "")):
            if scope and (rules := _with_variants(scope.experience, name)):
                rows = [(user, rule.name, name, str(rule)) for rule in rules]
                db.executemany("REPLACE INTO blocks VALUES (?, ?, ?, ?)", rows)
                return rules[0]
    raise PepeError(f'There is no rule "{name}". Take its name from show or from edit --explain.')


def unblock(store: Store, user: str, name: str) -> None:
    with store.writing() as db:
        if not db.execute("DELETE FROM blocks WHERE user = ? AND named = ?", (user, name)).rowcount:
            raise PepeError(f'The rule "{name}" is not blocked. Those that are, show lists last.')


def _with_variants(experience: Experience, name: str) -> list[Rule]:
    keys = experience.takes["rule"]
    firsts: Ints = np.unique(keys, return_index=True)[1]
    named = next((take for take in firsts.tolist() if experience.rule(take).name == name), None)
    if named is None:
        return []
    lengths = np.array([len(shape) for shape in SHAPES])[experience.takes["shape"]]
    twins = (
        np.isin(experience.take_places, experience.take_places[keys == keys[named]])
        & (lengths == lengths[named])
        & np.isin(experience.takes["shape"], _VARIANTS)
    )
    return [experience.rule(take) for take in (named, *np.flatnonzero(twins).tolist())]
