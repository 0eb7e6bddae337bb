"""Counting a rule's record the slow and plain way, as the oracle for the index."""

import json
import struct
from typing import NamedTuple

from fairseq_pepe.rules.counting.contexts import CONTEXTS
from fairseq_pepe.rules.extracting.lessons import TAKE_FIELDS, draw_lesson
from fairseq_pepe.rules.rule import SHAPES, WILDCARDS, Rule, family
from fairseq_pepe.rules.units import View, hash_value, read_text


class Counts(NamedTuple):
    took: list[int]
    passed: list[int]
    met: list[int]
    reversed: int
    streak: int


class Row:
    def __init__(self, triplet):
        self.lesson, self.text = draw_lesson(triplet), read_text(triplet.mt)
        packed = struct.iter_unpack(f"<{len(TAKE_FIELDS)}I", self.lesson.takes)
        self.takes = [
            (Rule(*rule), dict(zip(TAKE_FIELDS, fields, strict=True)))
            for rule, fields in zip(json.loads(self.lesson.rules), packed, strict=True)
        ]
        self.places = {}
        for shape, place, pattern in patterns(self.text):
            self.places.setdefault(pattern, []).append((shape, place))

    def stayed(self, shape, place):
        start, end = core(shape, place)
        touched = self.lesson.touched
        return not (any(touched[start:end]) if start < end else all(touched[place : place + 2]))


def patterns(text):
    for number, shape in enumerate(SHAPES):
        for place in range(len(text.units) - len(shape) + 1):
            seen = tuple(text.values[place + step][view] for step, view in enumerate(shape))
            if all(seen):
                yield number, place, (family(shape), seen)


def core(shape, place):
    views = SHAPES[shape]
    return place + (views[0] in WILDCARDS), place + len(views) - (views[-1] in WILDCARDS)


def traits(text, shape, place):
    def at(place, view):
        return text.values[min(max(place, 0), len(text.values) - 1)][view]

    start, end = core(shape, place)
    return {
        "left": at(start - 1, View.WORD),
        "right": at(end, View.SPACED),
        "second left": at(start - 2, View.WORD),
        "second right": at(end + 1, View.WORD),
        "left class": at(start - 1, View.CLASS),
        "gap": at(start, View.SPACED_CLASS),
        "right class": at(end, View.SPACED_CLASS),
        "left ending": at(start - 1, View.END_2),
        "right ending": at(end, View.END_2),
        "first": at(start, View.WORD),
        "last": at(end - 1, View.WORD),
        "first ending": at(start, View.END_3),
        "last ending": at(end - 1, View.END_3),
        "first short ending": at(start, View.END_2),
        "last short ending": at(end - 1, View.END_2),
    }


def scan(triplets, mt, until):
    """Map each (shape, place, rule) in mt to its counts among the sources before `until`."""
    rows = [Row(triplet) for triplet in triplets]
    last = {row.lesson.source: number for number, row in enumerate(rows)}
    known = [(last[row.lesson.source], row) for row in rows if last[row.lesson.source] < until]
    known.sort(key=lambda pair: pair[0])
    text, found = read_text(mt), {}
    for shape, place, pattern in patterns(text):
        chances = [
            (source, row, *at) for source, row in known for at in row.places.get(pattern, ())
        ]
        latest_takes = {
            rule: take
            for _, row, *at in chances
            for rule, take in row.takes
            if [take["shape"], take["place"]] == at
        }
        for rule, take in latest_takes.items():
            undone_in = {
                source
                for source, row in known
                if any(other["rule"] == rule.inverse_key for _, other in row.takes)
            }
            here = traits(text, shape, place)
            found[shape, place, rule] = count(rule, take, here, chances, undone_in)
    return found


def count(rule, example, here, chances, undone_in):
    took, passed, met = ({name: set() for name in CONTEXTS} for _ in range(3))
    for source, row, shape, place in chances:
        there = traits(row.text, shape, place)
        is_taken = any(
            (other, take["shape"], take["place"]) == (rule, shape, place)
            for other, take in row.takes
        )
        stayed = row.stayed(shape, place)
        is_there_already = example["before"] == hash_value(there["left"]) or (
            example["after"] == hash_value(there["right"])
        )
        for name, needed in CONTEXTS.items():
            if all(here[trait] == there[trait] for trait in needed):
                if is_taken:
                    took[name].add(source)
                if is_taken or not (stayed and is_there_already):
                    met[name].add(source)
                if stayed and not is_there_already:
                    passed[name].add(source)
    missed = passed["anywhere"] | (met["anywhere"] - took["anywhere"])
    refused = max(missed | undone_in, default=-1)
    return Counts(
        *([len(sources) for sources in table.values()] for table in (took, passed, met)),
        reversed=len(undone_in),
        streak=sum(source > refused for source in took["anywhere"]),
    )
