"""Cutting a post-edit into the edits that might each be a habit."""

import unicodedata
from collections.abc import Iterator
from enum import IntFlag
from itertools import pairwise

from rapidfuzz.distance import Prefix

from fairseq_pepe.rules.rule import LONGEST, Window
from fairseq_pepe.rules.units import GRAPHEME, PADDING, Text, View
from fairseq_pepe.text.diffs import differences

Block = tuple[int, int, int, int]
"""mt's units i:j became pe's k:m. Where both are empty, only the spaces there changed."""

_REACH = 2
"""Edits with fewer unedited units than this between them may belong together."""
_LONGEST_REPLACEMENT = 8
_SHORT_WORD, _LONGEST_ARTICLE = 3, 6
_FIRST_SYLLABLE = 0x800
"""From here on UTF-8 takes three bytes, and three characters make a whole noun."""


class Company(IntFlag):
    """What else was edited around an edit."""

    NEAR_OTHERS = 1
    PART_OF_MORE = 2
    LEANS_LEFT = 4
    """It is a new word, and one just before it was inflected, as an article is. Or the reverse."""
    LEANS_RIGHT = 8


def find_blocks(mt: Text, pe: Text) -> list[Block]:
    old, new = ([word for _, word in text.units[PADDING:-PADDING]] for text in (mt, pe))
    blocks: list[Block] = []
    i = k = PADDING
    for block in [*differences(old, new), (len(old) + 1, 0, 0, 0)]:
        start, end, new_start, new_end = (place + PADDING for place in block)
        for place in range(i + bool(blocks), start):
            if mt.units[place][0] != pe.units[twin := k + place - i][0]:
                blocks.append((place, place, twin, twin))
        blocks.append((start, end, new_start, new_end))
        i, k = end, new_end
    return blocks[:-1]


def find_windows(mt: Text, pe: Text, blocks: list[Block]) -> Iterator[tuple[Window, int]]:
    """Yield each edit, its parts and its union with the next, each with its `Company`."""
    parts = [_parts(mt, pe, block) for block in blocks]
    forms = {i: k for group in parts for i, _, k, _ in group if _is_inflection(mt, pe, i, k)}
    inflected = {i for i in forms if _letters(mt, i) <= _LONGEST_ARTICLE}
    renamed = {
        place
        for i, j, k, m in blocks
        for place in range(i, j)
        if k < m and mt.is_word(place) and place not in forms and _letters(mt, place) > _SHORT_WORD
    }
    spans = dict.fromkeys(blocks, 0)
    for group in parts:
        spans |= {part: Company.PART_OF_MORE.value for part in group if part not in spans}
    for first, second in pairwise(blocks):
        if second[0] - first[1] <= _REACH:
            spans[first[0], second[1], first[2], second[3]] = 0
    edges = {place for block in blocks for place in block[:2]}
    for (i, j, k, m), company in spans.items():
        if j - i > LONGEST or m - k > _LONGEST_REPLACEMENT:
            continue
        if not edges.isdisjoint([*range(i - _REACH, i), *range(j + 1, j + _REACH + 1)]):
            company |= Company.NEAR_OTHERS.value
        if inflected and renamed:
            is_new = not renamed.isdisjoint(range(i, j))
            partners = inflected if is_new else renamed if i in inflected else set()
            if not partners.isdisjoint(range(i - _REACH, i)):
                company |= Company.LEANS_LEFT.value
            if not partners.isdisjoint(range(j, j + _REACH)):
                company |= Company.LEANS_RIGHT.value
        for window in _framed(mt, pe, (i, j, k, m), bool(company & Company.PART_OF_MORE.value)):
            yield window, company


def _parts(mt: Text, pe: Text, block: Block) -> list[Block]:
    """Pair off single units: all where the counts agree, or else like ones at the ends."""
    i, j, k, m = block
    if _converts_a_quantity(mt, pe, block):
        return []
    if j - i == m - k <= 3:
        pairs = list(zip(range(i, j), range(k, m), strict=True))
    elif i < j and k < m:
        pairs = [
            (old, new)
            for old, new in ((i, k), (j - 1, m - 1))
            if _is_inflection(mt, pe, old, new)
            or not (mt.units[old][1].isalnum() or pe.units[new][1].isalnum())
        ]
    else:
        pairs = []
    return [(old, old + 1, new, new + 1) for old, new in pairs if not _is_fragment(mt, old, i, j)]


def _converts_a_quantity(mt: Text, pe: Text, block: Block) -> bool:
    """Even "10 miles" -> "16 km" does not show that miles become km."""
    i, j, k, m = block
    has_word = any(map(mt.is_word, range(i, j)))
    old, new = (
        {word for _, word in units if word.isdecimal()} for units in (mt.units[i:j], pe.units[k:m])
    )
    return has_word and bool(old - new and new - old)


def _is_fragment(mt: Text, place: int, start: int, end: int) -> bool:
    """A dot of "..." means nothing alone, and nor does one character of an unspaced word."""
    kind = mt.values[place][View.CLASS]
    beside = (other for other in (place - 1, place + 1) if start <= other < end)
    return kind in (GRAPHEME, ".") and any(mt.values[n][View.CLASS] == kind for n in beside)


def _letters(text: Text, place: int) -> int:
    return sum(map(str.isalpha, unicodedata.normalize("NFD", text.units[place][1])))


def _is_inflection(mt: Text, pe: Text, old: int, new: int) -> bool:
    return mt.is_word(old) and pe.is_word(new) and are_forms(mt.units[old][1], pe.units[new][1])


def are_forms(before: str, after: str) -> bool:
    """Say whether two words look like forms of one: both short, or alike for their first half."""
    longest = max(len(before), len(after))
    is_short = longest <= _SHORT_WORD and max(map(ord, before + after)) < _FIRST_SYLLABLE
    return is_short or 2 * Prefix.similarity(before.casefold(), after.casefold()) >= longest


def _framed(mt: Text, pe: Text, block: Block, is_part: bool) -> Iterator[Window]:
    """Widen a block by the fewest neighbours that leave the spaces around it unchanged."""
    i, j, k, m = block
    found = False
    for left, right in ((0, 0), (1, 0), (0, 1), (1, 1)):
        start, end, new_start, new_end = i - left, j + right, k - left, m + right
        if not (0 < end - start <= LONGEST and new_start < new_end):
            continue
        if (left and right and found) or (is_part and (left or right)):
            return
        if (
            mt.units[start][0] == pe.units[new_start][0]
            and mt.units[end][0] == pe.units[new_end][0]
        ):
            found = True
            borrowed = (0,) * left + (end - start - 1,) * right if i < j else ()
            yield Window(start, end, new_start, new_end, borrowed)
            if i < j:  # Only an insertion may belong to either neighbour.
                return
