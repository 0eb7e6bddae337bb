"""Lessons laid end to end in arrays, in which a rule's chances are found when it is needed.

Nothing is counted ahead, so learning only appends, and leaving out a row is exact.
"""

import json
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fairseq_pepe.rules.counting.tally import Floats, Ints, Tally, multipliers, places_among
from fairseq_pepe.rules.extracting.lessons import SOURCE_BITS, TAKE_FIELDS, Lesson
from fairseq_pepe.rules.rule import LONGEST, SHAPES, WILDCARDS, Rule, Shape, family
from fairseq_pepe.rules.units import View, hash_value

CONTEXTS = {
    "anywhere": (),
    "left": ("left",),
    "right": ("right",),
    "both": ("left", "right"),
    "two left": ("left", "second left"),
    "two right": ("right", "second right"),
    "left class": ("left class", "gap"),
    "right class": ("right class",),
    "left ending": ("left ending",),
    "right ending": ("right ending",),
    "inside": ("first", "last"),
    "inside ending": ("first ending", "last ending"),
    "inside short ending": ("first short ending", "last short ending"),
}
ANYWHERE, LEFT, RIGHT = range(3)
# Each cue's view, the end of the match from which it is counted, and how far away it lies.
_CUES = {
    "left": (View.WORD, 0, -1),
    "right": (View.SPACED, 1, 0),
    "second left": (View.WORD, 0, -2),
    "second right": (View.WORD, 1, 1),
    "left class": (View.CLASS, 0, -1),
    "gap": (View.SPACED_CLASS, 0, 0),
    "right class": (View.SPACED_CLASS, 1, 0),
    "left ending": (View.END_2, 0, -1),
    "right ending": (View.END_2, 1, 0),
    "first": (View.WORD, 0, 0),
    "last": (View.WORD, 1, -1),
    "first ending": (View.END_3, 0, 0),
    "last ending": (View.END_3, 1, -1),
    "first short ending": (View.END_2, 0, 0),
    "last short ending": (View.END_2, 1, -1),
}
_MIX = multipliers(len(_CUES) + len(CONTEXTS))[:, None]
_CUE_WEIGHTS, _PATTERN_WEIGHTS = _MIX[: len(_CUES)], _MIX[len(_CUES) :]
_CONTEXT_CUES = [[list(_CUES).index(cue) for cue in cues] for cues in CONTEXTS.values()]
_UNIT_WEIGHTS = _MIX[:LONGEST, 0].astype(np.uint32)
# A wildcard at a rule's edge is read as its neighbour.
CORES = np.array([(s[0] in WILDCARDS, len(s) - (s[-1] in WILDCARDS)) for s in SHAPES], np.int64)
_CUE_CELLS = np.array(
    [(CORES[:, side] + step) * len(View) + view for view, side, step in _CUES.values()]
)
_UNIT_BYTES = 4 * len(View)
# (unit, shape): where each unit's hash lies, and its weight, which is 0 past the shape's end.
_UNIT_CELLS = np.array([[n * len(View) + s[n % len(s)] for s in SHAPES] for n in range(LONGEST)])
_SHAPE_WEIGHTS = _UNIT_WEIGHTS[:, None] * (np.arange(LONGEST)[:, None] < [*map(len, SHAPES)])
_KINDRED = np.array([[family(one) == family(other) for other in SHAPES] for one in SHAPES])
_TAKE = np.dtype([(name, "<u4") for name in TAKE_FIELDS])


class Sites:
    """Texts laid end to end, in which patterns can be found."""

    def __init__(self, texts: Sequence[bytes]) -> None:
        padded = np.frombuffer(b"".join([*texts, bytes(_UNIT_BYTES * LONGEST)]), "<u4")
        self.views = padded.reshape(-1, len(View))
        """(place, view)"""
        self.starts = np.cumsum([0, *map(len, texts)]) // _UNIT_BYTES
        """Each text's first place, and then the number of places."""
        self.rows = np.repeat(np.arange(len(texts)), np.diff(self.starts))
        self._keys: dict[Shape, Ints] = {}

    def patterns(self, shapes: Ints, places: Ints) -> Ints:
        """Key what each shape sees at its place."""
        units = self.views.take(places * len(View) + _UNIT_CELLS.take(shapes, axis=1))
        return (units * _SHAPE_WEIGHTS.take(shapes, axis=1)).sum(axis=0, dtype=np.uint32)

    def all_patterns(self, shapes: int) -> Ints:
        """Key what the first shapes see at every place: (shape, place)."""
        cells = _UNIT_CELLS[:, :shapes, None] + np.arange(len(self.rows)) * len(View)
        units = self.views.take(cells) * _SHAPE_WEIGHTS[:, :shapes, None]
        return units.sum(axis=0, dtype=np.uint32)

    def find(self, shapes: Ints, patterns: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the shape, place and pattern of each match, and of a very few others."""
        numbers = np.flatnonzero(_KINDRED[shapes].any(axis=0))
        keys = np.array([self._column(SHAPES[number]) for number in numbers], np.uint32)
        cells = places_among(keys, patterns)
        found, places = np.divmod(cells, len(self.rows))
        return numbers[found], places, keys.take(cells)

    def contexts(self, shapes: Ints, places: Ints) -> Ints:
        """Key each match together with each context: (context, match)."""
        cells = places * len(View) + _CUE_CELLS.take(shapes, axis=1)
        cues = self.views.take(cells, mode="clip") * _CUE_WEIGHTS
        keys = self.patterns(shapes, places) * _PATTERN_WEIGHTS
        for context, numbers in zip(keys, _CONTEXT_CUES, strict=True):
            for number in numbers:
                context += cues[number]
        return keys

    def _column(self, shape: Shape) -> Ints:
        if shape not in self._keys:
            last = len(shape) - 1
            keys = self.views[last : last + len(self.rows), shape[last]] * _UNIT_WEIGHTS[last]
            self._keys[shape] = keys + self._column(shape[:last]) if last else keys
        return self._keys[shape]


def beside(patterns: Ints, context: int, neighbours: Ints) -> Ints:
    """Return the key that `Sites.contexts` gives for the LEFT or RIGHT neighbour."""
    return (
        neighbours * _CUE_WEIGHTS[_CONTEXT_CUES[context][0]] + patterns * _PATTERN_WEIGHTS[context]
    )


def _grams(words: Ints) -> Ints:
    """Key the last one, two and three words at each place."""
    grams = words * _MIX[:3]
    grams[2, 2:] = grams[2, :-2].copy()
    grams[1, 1:] = grams[1, :-1].copy()
    grams[1] += grams[0]
    grams[2] += grams[1]
    return grams


class Experience:
    """One user's lessons, or a team's, from old to new."""

    def __init__(self, ids: Sequence[int], lessons: Sequence[Lesson]) -> None:
        self.ids, self.lessons = ids, lessons
        sources, views, touched, takes, _, written, cues = zip(*lessons, strict=True)
        self.sites = Sites(views)
        self.touched = np.cumsum(
            np.frombuffer(b"".join([b"\0", *touched]), np.uint8), dtype=np.int32
        )
        """The number of touched units before each place."""
        self.takes = np.frombuffer(b"".join(takes), _TAKE)
        self._first_takes = np.cumsum([0, *map(len, takes)]) // _TAKE.itemsize
        self.take_rows = np.repeat(np.arange(len(ids)), np.diff(self._first_takes))
        self.take_places = self.sites.starts[self.take_rows] + self.takes["place"]
        self.take_patterns = self.sites.patterns(self.takes["shape"], self.take_places)
        self.written = np.frombuffer(b"".join(written), "<u4")
        self.written_rows = np.repeat(np.arange(len(ids)), [len(words) // 4 for words in written])
        self._cues = np.frombuffer(b"".join(cues), np.uint8).reshape(len(ids), -1)
        last = {source: row for row, source in enumerate(sources)}
        self.sources = np.array([last[source] for source in sources])
        """For each row, the last one that has the same source."""
        self._rules: dict[int, list[list[str]]] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def rule(self, take: int) -> Rule:
        row = int(self.take_rows[take])
        if row not in self._rules:
            self._rules[row] = json.loads(self.lessons[row].rules)
        return Rule(*self._rules[row][take - self._first_takes[row]])

    def rule_keys(self, takes: Ints) -> Ints:
        return self.takes["rule"][takes]

    def edited_shares(self, rows: Ints) -> Floats:
        """Say how much of each row's mt was edited."""
        return (np.diff(self.touched[self.sites.starts]) / np.diff(self.sites.starts))[rows]

    def cues(self, rows: Ints) -> Ints:
        """Return each row's Bloom filter of src's words, along a new axis."""
        return self._cues[rows]

    def written_counts(self, words: Ints, until: Ints) -> Ints:
        """Count the post-edits that have the last one, two and three words at each place."""
        wanted, written = _grams(words), _grams(self.written.astype(np.uint64))
        found = places_among(written, wanted)
        sources = self.sources[self.written_rows[found % written.shape[1]]]
        return Tally(written.ravel()[found], sources).count(wanted, until)

    def words_written(self, until: Ints) -> Ints:
        return np.searchsorted(self.written_rows, until)

    def ids_taking(self, rule: Rule, most: int) -> list[int]:
        """Return the numbers in the store of the latest rows that took a rule."""
        rows = np.unique(self.take_rows[self.takes["rule"] == rule.key])[::-1][:most]
        return [self.ids[row] for row in rows.tolist()]

    def has_written(self, word: str, until: int) -> bool:
        """Say whether a post-edit before source number `until` has this word."""
        return self._first_written.get(hash_value(word), until) < until

    @cached_property
    def _first_written(self) -> dict[int, int]:
        sources = self.sources[self.written_rows]
        order = np.argsort(-sources)
        return dict(zip(self.written[order].tolist(), sources[order].tolist(), strict=True))

    @cached_property
    def cue_counts(self) -> Ints:
        """The number of rows whose src sets each bit."""
        bits = np.unpackbits(self._cues, axis=1, count=SOURCE_BITS, bitorder="little")
        return bits.sum(axis=0, dtype=np.uint16).astype(np.int64)

    def rows_taking(self, take: int, sources: Sequence[int]) -> list[int]:
        """Return a row of each source, in which this take's rule was taken."""
        rows = self.take_rows[self.takes["rule"] == self.takes["rule"][take]]
        by_source = dict(zip(self.sources[rows].tolist(), rows.tolist(), strict=True))
        return [by_source[source] for source in sources if source in by_source]

    def shown(self, rows: Sequence[int]) -> tuple[int, ...]:
        """Return the numbers in the store of the rows that an explanation may quote."""
        return tuple(self.ids[row] for row in rows)

    def objection(self, took_in: Ints) -> str:
        """Say why takes in these sources are no ground for an edit."""
        return ""
