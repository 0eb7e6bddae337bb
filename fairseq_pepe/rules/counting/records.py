"""A user's rules as a list, each with its record."""

from typing import NamedTuple

import numpy as np

from fairseq_pepe.rules.counting.chances import IN_A_ROW, find_chances
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.tally import Ints, Tally
from fairseq_pepe.rules.rule import SHAPES, Rule
from fairseq_pepe.rules.units import STEMS, View

_VARIANTS = [n for n, shape in enumerate(SHAPES) if shape[0] in (View.LOWERED, *STEMS)]
"""Shapes that only carry a literal rule over to other forms of its word."""


class RuleRecord(NamedTuple):
    rule: Rule
    took: int
    met: int
    is_retired: bool


def rule_records(experience: Experience) -> list[RuleRecord]:
    """Return a user's rules: those taken most, and at most of their chances, first."""
    if not len(experience.takes):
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


def with_variants(experience: Experience, name: str) -> list[Rule]:
    """Return the rule of this name and then its variants, or nothing if it is no rule here."""
    keys = experience.takes["rule"]
    firsts: Ints = np.unique(keys, return_index=True)[1]
    named = next((take for take in firsts.tolist() if experience.rule(take).name == name), None)
    if named is None:
        return []
    if experience.objection(experience.take_rows[keys == keys[named]]):
        return []
    lengths = np.array([len(shape) for shape in SHAPES])[experience.takes["shape"]]
    twins = (
        np.isin(experience.take_places, experience.take_places[keys == keys[named]])
        & (lengths == lengths[named])
        & np.isin(experience.takes["shape"], _VARIANTS)
    )
    return [experience.rule(take) for take in (named, *np.flatnonzero(twins).tolist())]
