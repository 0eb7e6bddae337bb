"""A user's rules as a list, each with its record."""

from typing import NamedTuple

import numpy as np

from fairseq_pepe.rules.counting.arrays import opens_run
from fairseq_pepe.rules.counting.chances import IN_A_ROW
from fairseq_pepe.rules.counting.evidence import HABIT_SHARE
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.histories import find_histories
from fairseq_pepe.rules.rule import SHAPES, Rule
from fairseq_pepe.rules.units import STEMS, View

_VARIANTS = [n for n, shape in enumerate(SHAPES) if shape[0] in (View.LOWERED, *STEMS)]
"""Shapes that only carry a literal rule over to other forms of its word."""
_LENGTHS = np.array([len(shape) for shape in SHAPES])


class RuleRecord(NamedTuple):
    rule: Rule
    took: int
    met: int
    is_retired: bool


def rule_records(experience: Experience) -> list[RuleRecord]:
    """Return a user's rules: those taken most, and at most of their chances, first."""
    takes, now = experience.takes, len(experience)
    patterns, examples = np.unique(takes.patterns, return_index=True)
    past = find_histories(
        experience, takes["shape"][examples], patterns, np.full(len(patterns), now)
    )
    if not len(past.takes):
        return []
    latest = past.first_take + past.take_count - 1
    last_take = past.sources[past.taken_at[latest]]
    rules = np.arange(len(latest)).repeat(past.take_count)
    took = np.add.reduceat(opens_run(rules, past.sources[past.taken_at]), past.first_take)
    histories = np.arange(len(patterns)).repeat(past.chance_count)
    sources_before = np.append(0, opens_run(histories, past.sources).cumsum())
    first = past.first_chance[past.history]
    end = sources_before[first + past.chance_count[past.history]]
    undoers, slots = takes.slots_taking(takes["inverse"][past.takes[latest]])
    undone_in = experience.rows.numbering.sources[slots]
    undone = np.unique(
        (undoers << 32 | undone_in)[(last_take[undoers] < undone_in) & (undone_in < now)]
    )
    against = end - sources_before[past.taken_at[latest] + 1]
    met = end - sources_before[first]
    was_habit = took >= HABIT_SHARE * (met - against)  # Only a habit retires: see `evidence`.
    against += np.bincount(undone >> 32, minlength=len(latest))
    is_plain = np.logical_or.reduceat(
        ~np.isin(takes["shape"][past.takes], _VARIANTS), past.first_take
    )
    columns = (past.takes[latest], took, met, was_habit & (against >= IN_A_ROW))
    records = [
        RuleRecord(experience.rule(take), *counts)
        for take, *counts in sorted(zip(*(c[is_plain].tolist() for c in columns), strict=True))
    ]
    records.sort(key=lambda record: (-(record.took**2) / (record.met + 1), str(record.rule)))
    best: dict[Rule, RuleRecord] = {}
    for record in records:  # Two shapes may spell one rule.
        best.setdefault(record.rule, record)
    return list(best.values())


def with_variants(experience: Experience, name: str) -> list[Rule]:
    """Return the rule of this name and then its variants, or nothing if it is no rule here."""
    sources = experience.sources_at(experience.takes["place"])
    takes = (sources < len(experience)).nonzero()[0]
    keys, places, shapes = (experience.takes[field][takes] for field in ("rule", "place", "shape"))
    firsts = np.sort(np.unique(keys, return_index=True)[1]).tolist()
    named = next((n for n in firsts if experience.rule(takes[n]).name == name), None)
    if named is None or experience.objection(sources[takes[keys == keys[named]]]):
        return []
    twins = (
        np.isin(places, places[keys == keys[named]])
        & (_LENGTHS[shapes] == _LENGTHS[shapes[named]])
        & np.isin(shapes, _VARIANTS)
    )
    return [experience.rule(take) for take in (takes[named], *takes[twins].tolist())]
