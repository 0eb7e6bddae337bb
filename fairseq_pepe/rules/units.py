"""The units that rules match, and the views under which two units count as alike."""

import struct
import unicodedata
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import accumulate
from zlib import crc32

import regex

from fairseq_pepe.text.diffs import UNSPACED
from fairseq_pepe.text.markup import markup_spans, stand_in

Unit = tuple[str, str]
"""The spaces before a word, a number, a mark, an unspaced grapheme or some markup, and its text."""
Values = tuple[str, ...]
"""A unit under each view. A view that does not apply to it gives ""."""

# Stand-ins cannot be confused with text, since a text's own would be markup.
EDGE, NUMBER, MARKUP, CAPITAL, SMALL, GRAPHEME, ANY, CLOSING = map(stand_in, range(16, 24))
PADDING = 2
"""The edge units on each side of a text, so that every word has neighbours."""
_SHORTEST_STEM = 3
"""In bytes, since one syllable says as much as several letters."""

_UNIT = regex.compile(
    rf"(\s*+)(\d++|[\p{{L}}--[{UNSPACED}]][[\p{{L}}\p{{M}}\p{{Join_Control}}]--[{UNSPACED}]]*+|\X)",
    regex.V1,
)
_IS_UNSPACED = regex.compile(rf"(?=\p{{L}})[{UNSPACED}]").match
_IS_TERMINAL = regex.compile(r"\p{STerm}").match


class View(IntEnum):
    WORD = 0
    SPACED = 1
    CLASS = 2
    SPACED_CLASS = 3
    LOWERED = 4
    """A sentence's first word, as it would be written later on."""
    END_1, END_2, END_3, END_4, END_6 = range(5, 10)
    """A word's last letters."""
    STEM_0, STEM_1, STEM_2 = range(10, 13)
    """A word without its last letters."""


ENDS = {View.END_1: 1, View.END_2: 2, View.END_3: 3, View.END_4: 4, View.END_6: 6}
STEMS = {View.STEM_0: 0, View.STEM_1: 1, View.STEM_2: 2}
_VIEWS = struct.Struct(f"<{len(View)}I")
_SEED = 0x5BD1E995
"""Without one, "" would hash to 0, and vanish from a sum of hashes."""


class Text:
    """A text's units, with `PADDING` edges on each side."""

    def __init__(self, text: str) -> None:
        self.text = text
        spans, edge = markup_spans(text), ("", "")
        last = (_trailing_spaces(text[spans[-1][1] if spans else 0 :]), "")
        self.units = [edge] * PADDING + _split(text, spans) + [last] + [edge] * (PADDING - 1)
        markup = {text[start:end] for start, end in spans}
        self.values: list[Values] = []
        hashes, opens_sentence, in_quotes = [], True, False
        for gap, word in self.units:
            closes = word == '"' and not (in_quotes := not in_quotes)
            word = MARKUP if word in markup else word
            values, packed, ends_sentence = describe(gap, word, opens_sentence, closes)
            opens_sentence = ends_sentence or (opens_sentence and word == MARKUP)
            self.values.append(values)
            hashes.append(packed)
        self.hashes = b"".join(hashes)
        """Each unit's views, as little-endian 32-bit numbers."""

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate([len(gap) + len(word) for gap, word in self.units]))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Return the offsets of these units, without the spaces before the first."""
        return self._ends[start] - len(self.units[start][1]), self._ends[end - 1]

    def is_word(self, place: int) -> bool:
        return self.values[place][View.CLASS] in (CAPITAL, SMALL)


read_text = lru_cache(maxsize=512)(Text)


def split_units(text: str) -> list[Unit]:
    return _split(text, markup_spans(text))


def _split(text: str, markup: list[tuple[int, int]]) -> list[Unit]:
    units: list[Unit] = []
    done = 0
    for start, end in markup:
        units += _UNIT.findall(text[done:start].rstrip())
        units.append((_trailing_spaces(text[done:start]), text[start:end]))
        done = end
    return units + _UNIT.findall(text[done:].rstrip())


def hash_value(value: str) -> int:
    return crc32(value.encode(errors="surrogatepass"), _SEED)


@lru_cache(maxsize=1 << 16)
def describe(
    gap: str, word: str, opens_sentence: bool = False, closes: bool = False
) -> tuple[Values, bytes, bool]:
    """Return a unit's views, their hashes, and whether a sentence starts after it."""
    word = unicodedata.normalize("NFC", word)
    kind, lowered, parts = word or EDGE, "", [""] * (len(ENDS) + len(STEMS))
    if word.isdecimal():
        kind = NUMBER
    elif _IS_UNSPACED(word):
        kind = GRAPHEME
    elif word[:1].isalpha():
        kind = CAPITAL if word[0].isupper() else SMALL
        lowered = word[0].lower() + word[1:] if opens_sentence and kind == CAPITAL else ""
        spare = len(word) - _shortest_stem(word)
        parts = [ANY + word[-size:] if size <= spare else "" for size in ENDS.values()]
        parts += [
            word[: len(word) - size] + ANY if size <= spare else "" for size in STEMS.values()
        ]
    elif closes:
        kind += CLOSING
    name = word if kind in (CAPITAL, SMALL, GRAPHEME) else kind
    values = (name, gap + name, kind, gap + kind, lowered, *parts)
    packed = _VIEWS.pack(*[crc32(value.encode(errors="surrogatepass"), _SEED) for value in values])
    return values, packed, not word or bool(_IS_TERMINAL(word))


def _shortest_stem(word: str) -> int:
    """Count the letters that make up a stem. More than the word has, if it is too short."""
    head = word[:_SHORTEST_STEM].encode()
    size = len(head[: _SHORTEST_STEM - 1].decode(errors="ignore")) + 1
    return size if len(head) >= _SHORTEST_STEM else len(word) + 1


def _trailing_spaces(text: str) -> str:
    return text[len(text.rstrip()) :]
