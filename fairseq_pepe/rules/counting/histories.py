"""Each pattern's latest chances, with what the user did at them."""

from dataclasses import dataclass

import numpy as np

from fairseq_pepe.rules.counting.arrays import Flags, Ints, ranges, run_starts
from fairseq_pepe.rules.counting.chances import MOST_CHANCES
from fairseq_pepe.rules.counting.experience import Experience


@dataclass(frozen=True, kw_only=True)
class Histories:
    """Three tables. Each history has a run of chances and one of rules, each rule one of takes.

    The history of "Handy" may have the rules Handy -> Mobiltelefon and Handy -> Smartphone. Chances
    and takes lie in the order of their sources. A history in which nothing was taken has no runs.
    """

    first_chance: Ints
    chance_count: Ints
    first_rule: Ints
    rule_count: Ints
    since: Ints
    """The first source that each history covers"""

    places: Ints
    sources: Ints
    stayed: Flags

    history: Ints
    """Each rule's"""
    first_take: Ints
    take_count: Ints

    takes: Ints
    """Their numbers in the experience"""
    taken_at: Ints
    """Each take's chance"""


def find_histories(experience: Experience, shapes: Ints, patterns: Ints, until: Ints) -> Histories:
    """Look up each pattern as it stood before a row's number."""
    places, sizes = experience.chances.latest(patterns, until)
    owners, sources = np.arange(len(patterns)).repeat(sizes), experience.sources_at(places)
    # A source that comes again later moves there, with all its rows.
    order = (owners << 32 | sources).argsort(kind="stable")
    order = order[sources[order] < until.repeat(sizes)]
    owners, places, sources = owners[order], places[order], sources[order]

    taken_at, takes = experience.takes.at(places, patterns[owners])
    rule_keys = experience.rule_keys(takes)
    order = (owners[taken_at] << 32 | rule_keys).argsort(kind="stable")
    taken_at, takes = taken_at[order], takes[order]
    first_take = run_starts(owners[taken_at], rule_keys[order])
    history = owners[taken_at[first_take]]
    rule_count = np.bincount(history, minlength=len(patterns))

    counts = np.bincount(owners, minlength=len(patterns))
    firsts, chance_count = counts.cumsum() - counts, counts * (rule_count > 0)
    holders, kept = ranges(firsts, chance_count)
    first_chance = chance_count.cumsum() - chance_count
    places, sources = places[kept], sources[kept]
    is_cut = (sizes == MOST_CHANCES) & (rule_count > 0)
    since = np.zeros(len(patterns), np.int64)
    since[is_cut] = sources[first_chance[is_cut]]
    take_count = np.diff(first_take, append=len(takes))
    return Histories(
        first_chance=first_chance,
        chance_count=chance_count,
        first_rule=rule_count.cumsum() - rule_count,
        rule_count=rule_count,
        since=since,
        places=places,
        sources=sources,
        stayed=experience.chances.stayed(shapes[holders], places),
        history=history,
        first_take=first_take,
        take_count=take_count,
        takes=takes,
        taken_at=taken_at + (first_chance - firsts)[history].repeat(take_count),
    )
