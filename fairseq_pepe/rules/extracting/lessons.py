"""What one post-edit teaches, packed so that a user's many can be read back at once."""

import json
import struct
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from fairseq_pepe.rules.extracting.windows import find_blocks, find_windows
from fairseq_pepe.rules.rule import Window, rules_for
from fairseq_pepe.rules.units import PADDING, Text, View, hash_value, read_text, split_units
from fairseq_pepe.text.lines import join_lines
from fairseq_pepe.text.segments import Triplet, source_key

SOURCE_BITS = 2048
TAKE_FIELDS = ("shape", "place", "company", "rule", "inverse", "before", "after")
"""A take is one use of a rule. `before` and `after` hash the unit that it adds on that side."""

_TAKE = struct.Struct(f"<{len(TAKE_FIELDS)}I")
MOST_UNITS = 2000
_PLAINLY_ALIKE, _LEAST_LIKENESS = 0.7, 0.4
"""The share of characters in common that suffices, and the share of words that is needed."""
_MOST_SHORT_REWRITE = 3
_SHORTEST_CUE, _CUE_LETTERS = 3, 6


class Lesson(NamedTuple):
    source: int
    views: bytes
    """mt's units under each view"""
    touched: bytes
    """For each of mt's units, whether an edit replaced or touched it"""
    takes: bytes
    rules: str
    """Each take's rule, in JSON"""
    written: bytes
    """pe's units, as words"""
    cues: bytes
    """A Bloom filter of src's words"""


def draw_lesson(triplet: Triplet) -> Lesson | None:
    """Return None where pe is a new translation, whose differences from mt show no habit."""
    mt, pe = read_text(triplet.mt), read_post_edit(triplet)
    if max(len(mt.units), len(pe.units)) > MOST_UNITS or not resembles(mt, pe):
        return None
    blocks = [] if pe is mt else find_blocks(mt, pe)
    touched = bytearray(len(mt.units))
    for start, end, _, _ in blocks:
        start, end = (start, end) if start < end else (start - 1, end + 1)
        touched[start:end] = b"\1" * (end - start)
    takes, rules = [], []
    for window, company in find_windows(mt, pe, blocks):
        added = _added(mt, pe, window)
        for shape, rule in rules_for(mt, pe, window):
            takes.append(
                _TAKE.pack(shape, window.start, company, rule.key, rule.inverse_key, *added)
            )
            rules.append(rule)
    written = pe.word_hashes()
    bloom = sum({1 << bit for bit in cue_bits(triplet.src)})
    return Lesson(
        int.from_bytes(source_key(triplet), signed=True),
        mt.hashes,
        bytes(touched),
        b"".join(takes),
        json.dumps(rules, ensure_ascii=False),
        written,
        bloom.to_bytes(SOURCE_BITS // 8, "little"),
    )


def read_post_edit(triplet: Triplet) -> Text:
    """No rule may add a line break, so one that was typed must not spoil the edits beside it."""
    if "\n" in triplet.mt or "\n" not in triplet.pe:
        return read_text(triplet.pe)
    return read_text(join_lines([line.strip() for line in triplet.pe.split("\n") if line.strip()]))


@lru_cache(maxsize=512)
def cue_bits(src: str, shortest: int = _SHORTEST_CUE) -> list[int]:
    """Hash the start of each word of src that is long enough to mean something."""
    words = {word[:_CUE_LETTERS] for _, word in split_units(src.casefold()) if word.isalpha()}
    cues = [word for word in words if len(word.encode()) >= shortest]
    return sorted({hash_value(word) % SOURCE_BITS for word in cues})


def resembles(mt: Text, pe: Text) -> bool:
    """A label of a word or two may be replaced whole, and still teaches its term."""
    if max(len(mt.units), len(pe.units)) <= 2 * PADDING + _MOST_SHORT_REWRITE:
        return True
    if Indel.normalized_similarity(mt.text, pe.text) >= _PLAINLY_ALIKE:
        return True
    old, new = (
        [values[View.WORD][:_CUE_LETTERS].lower() for values in text.values[PADDING:-PADDING]]
        for text in (mt, pe)
    )
    return Indel.normalized_similarity(old, new) >= _LEAST_LIKENESS


def _added(mt: Text, pe: Text, window: Window) -> tuple[int, int]:
    """Hash the unit that an edit puts before or after text that it keeps whole."""
    size = window.end - window.start
    if window.new_end - window.new_start <= size:
        return 0, 0
    old = [word for _, word in mt.units[window.start : window.end]]
    new = [word for _, word in pe.units[window.new_start : window.new_end]]
    if new[:size] == old:
        return 0, hash_value(pe.values[window.new_start + size][View.SPACED])
    if new[-size:] == old:
        return hash_value(pe.values[window.new_end - size - 1][View.WORD]), 0
    return 0, 0
