"""The distinct edits that matching rules would make."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from fairseq_pepe.rules.counting.arrays import Ints
from fairseq_pepe.rules.counting.evidence import Evidence, gather
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.sites import Sites
from fairseq_pepe.rules.rule import SHAPES, Rule, Shape, is_literal
from fairseq_pepe.rules.spelling import Speller, Spelling
from fairseq_pepe.rules.units import ENDS, STEMS, Text, Unit, View, composed, split_units
from fairseq_pepe.text.diffs import edits_between
from fairseq_pepe.text.segments import Edit
from fairseq_pepe.text.words import WORD


@dataclass
class Candidate:
    """In text number `row`, the units `start:end` would become `new`."""

    row: int
    text: Text
    start: int
    end: int
    new: str
    rule: Rule
    """The one with the best record, of those that make this edit."""
    others: list[tuple[Rule, float]] = field(default_factory=list)
    """The rest, each with its best rate."""

    @property
    def span(self) -> tuple[int, int]:
        return self.text.span(self.start, self.end)

    @cached_property
    def edited(self) -> str:
        start, end = self.span
        return self.text.text[:start] + self.new + self.text.text[end:]

    @cached_property
    def new_units(self) -> list[Unit]:
        old = self.text.units
        lead = old[self.start][0] + self.new
        new = [("", "")] * (not old[self.start][1]) + split_units(lead)
        if not old[self.end - 1][1]:
            new.append((lead[len(lead.rstrip()) :], ""))
        return new

    @property
    def units(self) -> list[Unit]:
        """All the text's units after the edit."""
        return self.text.units[: self.start] + self.new_units + self.text.units[self.end :]

    @cached_property
    def words(self) -> tuple[set[str], set[str]]:
        """The units that it drops, and those that it adds."""
        old = {composed(word) for _, word in self.text.units[self.start : self.end]}
        new = {composed(word) for _, word in self.new_units}
        return old - new, new - old

    def respelled(self, speller: Speller, shape: Shape, *, mend: bool) -> tuple[Self, Spelling]:
        """Judge the word that an ending or a stem makes up, if there is one, and mend it."""
        place = next((n for n, view in enumerate(shape) if view in ENDS or view in STEMS), None)
        if place is None:
            return self, Spelling.WRITTEN
        old = self.text.units[self.start + place][1]
        given = {word.casefold() for word in WORD.findall(f"{self.rule.new} {old}")}
        made_up = (word for word in WORD.finditer(self.new) if word[0].casefold() not in given)
        if (word := next(made_up, None)) is None:
            return self, Spelling.WRITTEN
        if shape[place] in STEMS:
            return self, speller.with_new_stem("".join(WORD.findall(self.rule.new)), word[0])
        is_name = old[0].isupper() and not self.text.values[self.start + place][View.LOWERED]
        right, spelling = speller.with_new_ending(old, word[0], mend=mend and not is_name)
        return replace(
            self, new=self.new[: word.start()] + right + self.new[word.end() :]
        ), spelling

    def edits(self) -> tuple[Edit, ...]:
        start, end = self.span
        return edits_between(self.text.text[start:end], self.new, start)


def find_candidates(
    experience: Experience,
    texts: Sequence[Text],
    until: Ints,
    least_rate: float,
    *,
    literal: bool = False,
) -> tuple[list[Candidate], Evidence] | None:
    sites = Sites([text.hashes for text in texts])
    evidence = gather(experience, sites, until, least_rate, literal=literal)
    if evidence is None:
        return None
    best = evidence.rates.max(axis=1)
    rows = sites.texts[evidence.place]
    starts = evidence.place - sites.starts[rows]
    # Ties are broken by the rule, so that a text's result does not depend on its batch.
    order = np.lexsort((experience.rule_keys(evidence.take), evidence.shape, starts, -best))
    found: dict[tuple[int, str], tuple[int, Candidate]] = {}
    columns = (order, *(a[order] for a in (rows, starts, evidence.shape, evidence.take, best)))
    for match, row, start, shape, take, rate in zip(*(c.tolist() for c in columns), strict=True):
        rule, text = experience.rule(take), texts[row]
        new = rule.rewrite(text, SHAPES[shape], start)
        if new is None:
            continue
        candidate = Candidate(row, text, start, start + len(SHAPES[shape]), new, rule)
        if (row, candidate.edited) in found:
            first, twin = found[row, candidate.edited]
            twin.others.append((rule, rate))
            # Refusing the very words ends the edit, however well a more general rule does.
            evidence.retired[first] |= evidence.retired[match] and is_literal(SHAPES[shape])
        elif candidate.edited != text.text:
            found[row, candidate.edited] = match, candidate
    if not found:
        return None
    matches, candidates = zip(*found.values(), strict=True)
    return list(candidates), evidence.only(np.array(matches))
