"""Texts laid end to end, and the patterns in them.

A pattern is what a shape sees at a place, hashed into a key. At "kaufen Sie", the shape (WORD,
SPACED) sees "kaufen Sie" and the shape (END_2, SPACED) sees "…en Sie".
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from fairseq_pepe.rules.counting.arrays import Column, Ints, multipliers
from fairseq_pepe.rules.counting.postings import Postings
from fairseq_pepe.rules.rule import LONGEST, SHAPES, family
from fairseq_pepe.rules.units import View

KEY_BITS = 46
_UNIT = np.dtype((np.void, 4 * len(View)))
_WEIGHTS, _FAMILY_WEIGHT = multipliers(LONGEST + 1)[:-1], multipliers(LONGEST + 1)[-1]
_FAMILIES = [family(shape) for shape in SHAPES]
_FAMILY_KEYS = np.array([*map(_FAMILIES.index, _FAMILIES)], np.uint64) * _FAMILY_WEIGHT
_FIRST_VIEWS = [{s[0] for s in SHAPES if family(s) == own} for own in _FAMILIES]
"""For each shape, the views under which its pattern's first unit may turn up."""
# (unit, shape): the view, and a weight that is 0 past the shape's end.
_VIEWS = np.array([[shape[n % len(shape)] for shape in SHAPES] for n in range(LONGEST)])
_SHAPE_WEIGHTS = _WEIGHTS[:, None] * (np.arange(LONGEST)[:, None] < [*map(len, SHAPES)])
_CELLS = (np.arange(LONGEST)[:, None] * len(View) + _VIEWS)[:, :, None]
_FEW_PLACES, _SHORT_RANGE = 3000, 200


class Sites:
    """Units that are alike under every view are of one *kind*, and each place holds just that.

    Kind 0 is the edge that every text starts and ends with.
    """

    def __init__(self, texts: Sequence[bytes] = ()) -> None:
        self._kind_of: dict[bytes, int] = defaultdict(count().__next__)
        self._views = Column(np.uint32, len(View))
        self._kinds, self._texts, self._starts = (
            Column(np.int32),
            Column(np.int32),
            Column(np.int64),
        )
        self._postings = Postings(self._kinds)
        self._starts.extend([0])
        self.extend(texts)

    def __len__(self) -> int:
        return len(self._kinds)

    @property
    def texts(self) -> Ints:
        """The number of the text that each place lies in."""
        return self._texts.values

    @property
    def starts(self) -> Ints:
        """Each text's first place, and then the number of places."""
        return self._starts.values

    def extend(self, texts: Sequence[bytes]) -> None:
        """Take each text as `Text.hashes`."""
        joined = b"".join(texts)
        units = np.frombuffer(joined, _UNIT).tolist()
        kinds = np.fromiter(map(self._kind_of.__getitem__, units), np.int32, len(units))
        new = (kinds >= len(self._views)).nonzero()[0]
        examples = np.zeros(len(self._kind_of) - len(self._views), np.intp)
        examples[kinds[new] - len(self._views)] = new
        self._views.extend(np.frombuffer(joined, "<u4").reshape(-1, len(View))[examples])
        sizes = np.array([len(text) // _UNIT.itemsize for text in texts], np.int64)
        self._texts.extend((np.arange(len(texts)) + len(self._starts) - 1).repeat(sizes))
        self._starts.extend(sizes.cumsum() + len(self))
        self._kinds.extend(kinds)

    def blank(self, text: int) -> None:
        """Turn a text into edges, which no rule matches."""
        self._kinds.values[self.starts[text] : self.starts[text + 1]] = 0

    def views_at(self, places: Ints) -> Ints:
        """Return each place's unit under every view, along a new axis."""
        return self._views.values.take(self._kinds.values.take(places, mode="clip"), axis=0)

    def seen(self, places: Ints, views: Ints | View) -> Ints:
        """Return the hash of each place's unit under a view. Past the ends lie edges."""
        cells = self._kinds.values.take(places, mode="clip") * len(View) + views
        return self._views.values.take(cells)

    def patterns(self, shapes: Ints, places: Ints) -> Ints:
        """Key what each shape sees at its place."""
        units = self.seen(places + np.arange(LONGEST)[:, None], _VIEWS.take(shapes, axis=1))
        sums = (units * _SHAPE_WEIGHTS.take(shapes, axis=1)).sum(axis=0) + _FAMILY_KEYS[shapes]
        return sums >> (64 - KEY_BITS)

    def all_patterns(self, start: int, end: int) -> Ints:
        """Key what every shape sees at every place in a range: (shape, place)."""
        if end - start > _SHORT_RANGE:
            return np.stack([*self.patterns_by_shape(start, end)])
        views = self.views_at(np.arange(start, end + LONGEST))
        units = views.take(_CELLS + len(View) * np.arange(end - start))
        sums = (units * _SHAPE_WEIGHTS[:, :, None]).sum(axis=0) + _FAMILY_KEYS[:, None]
        return sums >> (64 - KEY_BITS)

    def patterns_by_shape(self, start: int, end: int) -> Iterator[Ints]:
        """Yield the rows of `all_patterns`, which for a long range is quicker."""
        kinds = self._kinds.values.take(np.arange(start, end + LONGEST), mode="clip").astype(int)
        seen = [column.astype(np.uint64).take(kinds) for column in self._views.values.T]
        for shape, family_key in zip(SHAPES, _FAMILY_KEYS, strict=True):
            sums = np.full(end - start, family_key)
            for unit, view in enumerate(shape):
                sums += seen[view][unit : unit + end - start] * _WEIGHTS[unit]
            sums >>= 64 - KEY_BITS
            yield sums

    def pattern_at(self, shape: int, place: int) -> Ints:
        """Return the hash of each unit that a shape sees at a place."""
        return self.seen(place + np.arange(len(SHAPES[shape])), np.array(SHAPES[shape]))

    def find(self, shape: int, pattern: Ints) -> Ints:
        """Search all the texts for what `pattern_at` returned, and return its places."""
        views = [_FIRST_VIEWS[shape], *({view} for view in SHAPES[shape][1:])]
        units, table = list(enumerate(zip(views, pattern, strict=True))), self._views.values
        rarest, fewest = (0, np.zeros(0, bool)), len(self) + 1
        for unit, (options, value) in units:
            fits = np.logical_or.reduce([table[:, view] == value for view in options])
            if (size := self._postings.count(fits)) < fewest:
                rarest, fewest = (unit, fits), size
            if fewest <= _FEW_PLACES:
                break
        places = self._postings.places(rarest[1]) - rarest[0]
        for unit, (options, value) in units:
            places = places[np.any([self.seen(places + unit, v) == value for v in options], axis=0)]
        return places
