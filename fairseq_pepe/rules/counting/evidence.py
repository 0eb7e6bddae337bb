"""Which rules match some texts, and how often the user took each and passed it up.

For Handy -> Mobiltelefon in "Mein Handy piept", the package's three rows give:

                anywhere  left  right
    took        1         1     0
    passed      1         0     0
    met         3         2     0

Each match is laid beside the chances in its pattern's history, to see which contexts they share.
Hundreds of rules match a sentence, and nearly all are flukes. So `_promising` sifts them by one
count, and `_count` works out the rest for the few that are left.
"""

from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from fairseq_pepe.rules.counting import contexts
from fairseq_pepe.rules.counting.arrays import Flags, Floats, Ints, opens_run, ranges, run_starts
from fairseq_pepe.rules.counting.chances import IN_A_ROW
from fairseq_pepe.rules.counting.contexts import ANYWHERE, CONTEXTS, LEFT, RIGHT, count_bits
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.histories import Histories, find_histories
from fairseq_pepe.rules.counting.sites import Sites
from fairseq_pepe.rules.extracting.windows import Company
from fairseq_pepe.rules.rule import LONGEST

SAMPLED_TAKES, SAMPLED_PASSES = 8, 24
LEAST_SHARE = 0.5
"""How far a rule's share of all its chances may lie below its rate, which ignores other edits."""
HABIT_SHARE = 0.75
HABITS = {"anywhere": 1, "left": IN_A_ROW, "right": IN_A_ROW, "inside": IN_A_ROW}
"""The takes that make a habit in each context. The vaguer contexts hold none."""

_HABIT_CONTEXTS = [list(CONTEXTS).index(name) for name in HABITS]
_LEAST_HABIT = np.array([*HABITS.values()])
_MATCHES_AT_ONCE = 400
"""So few that their arrays stay in the processor's cache."""
_SMOOTHING = 1.5
_PARENTS = {"both": ("left", "right"), "two left": ("left",), "two right": ("right",)}
_PARENT_COLUMNS = {
    list(CONTEXTS).index(name): [list(CONTEXTS).index(parent) for parent in parents]
    for name, parents in _PARENTS.items()
}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A row for each match of a rule. Counts are of sources.

    Where the rule's result was there already, as with "16 GB" for 16 -> 16 GB, there was no chance.
    """

    shape: Ints
    place: Ints
    take: Ints
    """The rule's latest take"""
    took: Ints
    """(match, context)"""
    passed: Ints
    """(match, context): the user left the match as it was"""
    met: Ints
    """(match, context): the user took it, passed it up or wrote something else"""
    rates: Floats
    """(match, context): the smoothed share of takes among takes and passes"""
    reversed: Ints
    """The user made the opposite edit"""
    streak: Ints
    """Takes since the user last passed it up, wrote something else there, or reversed it"""
    retired: Flags
    """In some context it was a habit, and has since gone untaken three times"""
    company: Ints
    """(match, kind of Company): takes in that company"""
    stands_alone: Flags
    """(match, side): it was taken beside this neighbour, and the neighbour stayed"""
    took_in: Ints
    """(match, some): the last sources in which it was taken, the latest first, or -1"""
    passed_in: Ints

    def only(self, rows: Ints | Flags) -> Self:
        return type(self)(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})


class _Matches(NamedTuple):
    shapes: Ints
    places: Ints
    until: Ints
    history: Ints


class _Pairs(NamedTuple):
    """Each match beside each chance in its history."""

    shared: Ints
    """The mask of the contexts that they share"""
    offsets: Ints
    """For each match, what to add to a chance's number to get that of their pair"""
    met: Ints
    """(match, context), whatever the rule"""
    traits: Ints
    """Each chance's"""


def gather(
    experience: Experience, sites: Sites, until: Ints, least_rate: float, *, literal: bool
) -> Evidence | None:
    """Find the matches that reach `least_rate` in some context, or are on a streak.

    Each text is judged by the sources before its own number in `until`. With `literal`, only
    literal rules are tried.
    """
    keys = sites.all_patterns(0, len(sites))[: LONGEST if literal else None]  # Those come first.
    shapes, places = experience.chances.are_listed(keys).nonzero()
    patterns, now = keys[shapes, places], until[sites.texts[places]]
    order = np.lexsort((now, patterns))  # Matches that share a history come together.
    parts = []
    for start in range(0, len(order), _MATCHES_AT_ONCE):
        part = order[start : start + _MATCHES_AT_ONCE]
        is_first = opens_run(patterns[part], now[part])
        firsts = part[is_first]
        past = find_histories(experience, shapes[firsts], patterns[firsts], now[firsts])
        history = is_first.cumsum() - 1
        has_rules = past.rule_count[history] > 0
        if len(part := part[has_rules]):
            matches = _Matches(shapes[part], places[part], now[part], history[has_rules])
            pairs = _pair(experience, past, shapes[firsts], sites, matches)
            which, rules = _promising(past, matches, pairs, least_rate * LEAST_SHARE)
            if len(which):
                parts.append(_count(experience, past, matches, pairs, which, rules))
    if not parts:
        return None
    found = Evidence.joined(parts) if parts[1:] else parts[0]
    is_likely = (found.rates.max(axis=1) >= least_rate) | (found.streak >= IN_A_ROW)
    return found.only(is_likely) if is_likely.any() else None


def _pair(
    experience: Experience, past: Histories, shapes: Ints, sites: Sites, matches: _Matches
) -> _Pairs:
    sizes, firsts = past.chance_count[matches.history], past.first_chance[matches.history]
    owners, chances = ranges(firsts, sizes)
    traits = contexts.traits_at(experience.sites, shapes.repeat(past.chance_count), past.places)
    own_traits = contexts.traits_at(sites, matches.shapes, matches.places)
    shared = contexts.shared(own_traits.repeat(sizes, axis=0), traits.take(chances, axis=0))
    met = _count_sources(shared, owners, past.sources.take(chances))
    return _Pairs(shared=shared, offsets=sizes.cumsum() - sizes - firsts, met=met, traits=traits)


def _promising(
    past: Histories, matches: _Matches, pairs: _Pairs, least_share: float
) -> tuple[Ints, Ints]:
    """Return the matches and rules that are worth counting in full.

    Such a rule was taken at a fair share of the chances in some context, or three times since its
    pattern was last left alone.
    """
    which, rules = ranges(past.first_rule[matches.history], past.rule_count[matches.history])
    owners, takes = ranges(past.first_take[rules], past.take_count[rules])
    chances = past.taken_at[takes]
    sources = past.sources[chances]
    passes = np.where(past.stayed, past.sources, -1)
    last_pass = np.maximum.reduceat(np.append(passes, -1), past.first_chance)
    is_later = sources > last_pass[past.history[rules]][owners]
    shared = pairs.shared[pairs.offsets[which][owners] + chances]
    counts = _count_sources(np.column_stack([shared, is_later]), owners, sources)
    took, streak = counts[:, 0], counts[:, 1, 0]
    is_fair = ((took > 0) & (took >= least_share * pairs.met[which])).any(axis=1)
    is_promising = is_fair | (streak >= IN_A_ROW)
    return which[is_promising], rules[is_promising]


def _count(
    experience: Experience,
    past: Histories,
    matches: _Matches,
    pairs: _Pairs,
    which: Ints,
    rules: Ints,
) -> Evidence:
    history = matches.history[which]
    latest_takes = past.takes[past.first_take[rules] + past.take_count[rules] - 1]
    owners, sources, masks = _outcomes(experience, past, pairs, which, rules, latest_takes)
    firsts = run_starts(owners)
    took, passed, met, company = count_bits(masks, firsts).swapaxes(0, 1)
    took, passed, met = (counts[:, : len(CONTEXTS)] for counts in (took, passed, met))
    was_taken, was_passed, was_met = (
        contexts.spread(masks[:, column])[:, _HABIT_CONTEXTS].view(bool) for column in range(3)
    )
    taken, left = was_taken[:, ANYWHERE], was_passed[:, ANYWHERE]
    passed_in = _latest(owners[left], sources[left], len(which), SAMPLED_PASSES)

    inverses = experience.takes["inverse"][latest_takes]
    undoers, undone_in = _takes_of(experience, inverses, past.since[history], matches.until[which])
    is_missed = left | (was_met[:, ANYWHERE] & ~taken)
    last_miss = np.maximum.reduceat(np.where(is_missed, sources, -1), firsts)
    refused = np.maximum(last_miss, _latest(undoers, undone_in, len(which), 1)[:, 0])

    last_take = np.maximum.reduceat(np.where(was_taken, sources[:, None], -1), firsts)
    against = np.add.reduceat(was_met & (sources[:, None] > last_take[owners]), firsts)
    habit_takes, chances_before = took[:, _HABIT_CONTEXTS], met[:, _HABIT_CONTEXTS] - against
    was_habit = (habit_takes >= HABIT_SHARE * chances_before) & (habit_takes >= _LEAST_HABIT)
    is_undone_since = undone_in > last_take[undoers, ANYWHERE]
    against[:, ANYWHERE] += np.bincount(undoers[is_undone_since], minlength=len(which))
    return Evidence(
        shape=matches.shapes[which],
        place=matches.places[which],
        take=latest_takes,
        took=took,
        passed=passed,
        met=met,
        rates=smoothed_rates(took, passed),
        reversed=np.bincount(undoers, minlength=len(which)),
        streak=np.add.reduceat(taken & (sources > refused[owners]), firsts),
        retired=np.asarray((was_habit & (against >= IN_A_ROW)).any(axis=1)),
        company=company[:, : len(Company)],
        stands_alone=company[:, len(Company) : len(Company) + 2] > 0,
        took_in=_latest(owners[taken], sources[taken], len(which), SAMPLED_TAKES),
        passed_in=passed_in,
    )


def _outcomes(
    experience: Experience, past: Histories, pairs: _Pairs, which: Ints, rules: Ints, examples: Ints
) -> tuple[Ints, Ints, Ints]:
    """Return a row for each rule's match and each source in its history: whose, which, and masks.

    They give the contexts in which it was taken, passed up and met, and the company of its takes.
    """
    sizes, firsts = (a[past.history[rules]] for a in (past.chance_count, past.first_chance))
    owners, chances = ranges(firsts, sizes)
    shared, stayed = pairs.shared[pairs.offsets[which][owners] + chances], past.stayed[chances]
    before, after = (experience.takes[side][examples][owners] for side in ("before", "after"))
    is_there_already = (pairs.traits[chances, contexts.LEFT_WORD] == before) | (
        pairs.traits[chances, contexts.RIGHT_WORD] == after
    )
    masks = np.zeros((len(chances), 4), np.uint16)
    masks[:, 2] = shared * ~(stayed & is_there_already)
    masks[:, 1] = masks[:, 2] * stayed

    takers, takes = ranges(past.first_take[rules], past.take_count[rules])
    taken = past.taken_at[takes] + (sizes.cumsum() - sizes - firsts)[takers]
    masks[taken, 0] = masks[taken, 2] = shared[taken]
    company = experience.takes["company"][past.takes[takes]]
    for side, (context, leans) in enumerate(_SIDES):
        stood_alone = (shared[taken] >> context & 1) * (company & leans == 0)
        company |= stood_alone << (len(Company) + side)
    np.bitwise_or.at(masks[:, 3], taken, company.astype(np.uint16))

    sources = past.sources[chances]
    starts = run_starts(owners, sources)
    return owners[starts], sources[starts], _united(masks, starts)


_SIDES = ((LEFT, Company.LEANS_LEFT.value), (RIGHT, Company.LEANS_RIGHT.value))


def _united(masks: Ints, starts: Ints) -> Ints:
    """Join the masks of each run. A row of several masks is joined as one wider number."""
    wide = masks.view(f"u{masks[0].nbytes}").ravel()
    return np.bitwise_or.reduceat(wide, starts).view(masks.dtype).reshape(-1, *masks.shape[1:])


def _count_sources(masks: Ints, owners: Ints, sources: Ints) -> Ints:
    """Count each owner's sources in which some mask has each bit."""
    starts = run_starts(owners, sources)
    return count_bits(_united(masks, starts), run_starts(owners[starts]))


def _takes_of(experience: Experience, rules: Ints, since: Ints, until: Ints) -> tuple[Ints, Ints]:
    """Return the sources in a range that took each rule, in order: whose each is, and which."""
    owners, slots = experience.takes.slots_taking(rules)
    if not len(slots):
        return owners, slots
    sources = experience.rows.numbering.sources[slots]
    pairs = np.sort(
        (owners << 32 | sources)[(since[owners] <= sources) & (sources < until[owners])]
    )
    return np.divmod(pairs[opens_run(pairs)], 1 << 32)


def _latest(owners: Ints, sources: Ints, count: int, most: int) -> Ints:
    """Tabulate each owner's last few sources, the latest first and -1 for none."""
    table = np.full((count, most + 1), -1)
    later = owners.searchsorted(owners, "right") - np.arange(1, len(owners) + 1)
    table[owners, np.minimum(later, most)] = sources
    return table[:, :most]


def smoothed_rates(took: Ints, passed: Ints) -> Floats:
    """Smooth each context's share of takes towards that of the wider contexts around it."""
    seen = took + passed + _SMOOTHING
    anywhere = (took[:, :1] + 0.1) / seen[:, :1]
    rates = (took + _SMOOTHING * anywhere) / seen
    rates[:, ANYWHERE] = anywhere[:, 0]
    for column, parents in _PARENT_COLUMNS.items():
        wider = sum(rates[:, parent] for parent in parents) / len(parents)
        rates[:, column] = (took[:, column] + _SMOOTHING * wider) / seen[:, column]
    return rates
