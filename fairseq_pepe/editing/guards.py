"""Changes that are never made, however sure the proposer is."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import regex
from rapidfuzz.distance import Levenshtein

from fairseq_pepe.text.markup import BREAKS, find_markup

_GROUPED = r"[1-9]\d{0,2}(?P<mark>[.,'’ \u00a0\u202f\u2009])\d{3}(?:(?P=mark)\d{3})*(?!\d)"
_NUMBER = regex.compile(
    r"(?P<date>\d{1,4}(?P<slash>[./-])\d{1,2}(?P=slash)\d{1,4}(?!\d))"
    rf"|(?P<minus>(?<![\w-])[-−–])?(?P<whole>{_GROUPED}|\d+|(?<![\w.,])(?=[.,]\d))"
    r"(?P<rest>(?:[.,٫]\d+)*)"
    r"|\p{No}"
)


@dataclass(frozen=True)
class _Fixed:
    """What an edit must leave in a text, each in order."""

    breaks: list[str]
    markup: list[str]
    numbers: list[str]


def objection(src: str, mt: str, edited: str, *, numbers: bool = False) -> str | None:
    """Say what harm turning `mt` into `edited` would do, if any. `numbers` lets those change."""
    if not edited.strip() or (_has_words(mt) and not _has_words(edited)):
        return "it empties the segment"
    if edited.count("\ufffd") > mt.count("\ufffd"):
        return "it writes a broken character"
    wanted, before, after = _fixed(src), _fixed(mt), _fixed(edited)
    if after.breaks != before.breaks:
        return "it changes a line break"
    if after.markup != before.markup and not (after.markup and after.markup == wanted.markup):
        return "it changes a tag, placeholder or address"
    if (
        not numbers
        and after.numbers != before.numbers
        and not _is_towards(wanted.numbers, before.numbers, after.numbers)
    ):
        return "it changes a number"
    return None


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _is_towards(src: list[str], mt: list[str], edited: list[str]) -> bool:
    """Numbers may come nearer to src's, in value or in order. None may just go."""
    detour = Levenshtein.distance(edited, src) + Levenshtein.distance(edited, mt)
    return (
        len(edited) >= len(mt)
        and detour == Levenshtein.distance(mt, src)
        and {*edited} <= {*mt, *src}
    )


@lru_cache(maxsize=8)  # A long segment's src and mt are read once for all its proposals.
def _fixed(text: str) -> _Fixed:
    digits = regex.sub(r"[^\D0-9]", lambda d: str(unicodedata.decimal(d[0], d[0])), text)
    numbers = [_value(number) for number in _NUMBER.finditer(digits)]
    return _Fixed(regex.findall(f"[{BREAKS}]", text), find_markup(text), numbers)


def _value(number: regex.Match[str]) -> str:
    """Spell a number without its separators' style, and a date without its order.

    Other zeros count: 1.10 may be a version, and 007 a code.
    """
    if number["date"]:
        return "/".join(sorted(part.lstrip("0") for part in regex.findall(r"\d+", number["date"])))
    if number["whole"] is None:
        return unicodedata.normalize("NFKC", number[0])
    whole = regex.sub(r"\D", "", number["whole"]) or "0"
    return ("-" if number["minus"] else "") + whole + regex.sub(r"\D", ".", number["rest"])
