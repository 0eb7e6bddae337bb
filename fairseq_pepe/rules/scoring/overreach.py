"""Places that match a rule for a mark, a space or a number, but are unlike its takes.

    taught                       is no ground for
    4GB -> 4 GB                  8K-Videos -> 8 K-Videos
    gut - sehr -> gut – sehr     E-Mail -> E–Mail
    3-5 -> 3–5                   555-123-4567 -> 555–123–4567
    10 mi -> 16 km               2.10 mi -> 2.16 km
    好. -> 好。                  好... -> 好。。。

A user who does make such an edit has taught it, and gets it from then on.
"""

from collections.abc import Callable

import numpy as np
import regex

from fairseq_pepe.rules.counting.arrays import Flags, Ints
from fairseq_pepe.rules.counting.contexts import LEFT, RIGHT
from fairseq_pepe.rules.counting.evidence import Evidence
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.scoring.candidates import Candidate
from fairseq_pepe.rules.units import CAPITAL, NUMBER, PADDING, SMALL, View, hash_value
from fairseq_pepe.text.numbers import find_numbers

_Seen = Callable[[Ints, View], Ints]
"""Gives the hash of the unit at each place."""

_SPLITS_A_WORD = (NUMBER + CAPITAL, NUMBER + SMALL)
_JOINERS = ("-", "'", ".")
_JOINED = [hash_value(kind) for kind in (CAPITAL, SMALL, NUMBER)]
_AFTER_LETTER = regex.compile(r"(?<=\p{Lu})\d").match
_GOES_ON = regex.compile(r"\d|-\p{L}").match


def overreach(
    experience: Experience, candidate: Candidate, evidence: Evidence, row: int, src: str
) -> str:
    """Say how this place differs from those of the rule's takes, if that matters."""

    def takes() -> Ints:
        return experience.places_taking(int(evidence.take[row]), evidence.took_in[row])

    text, start, took = candidate.text, candidate.start, evidence.took[row]
    if candidate.rule.numbers and _cuts_a_number(candidate):
        return "its digits are only a part of a number or a name here"
    if candidate.rule.old in _SPLITS_A_WORD:
        words = {*experience.sites.seen(takes() + 1, View.WORD).tolist()}
        if not (took[RIGHT] or (len(words) > 1 and _looks_like_a_unit(candidate, src))):
            return "nothing shows that this word is a unit, to be parted from its number"
    mark = text.units[start][1]
    if candidate.end - start > 1 or mark not in _JOINERS or not candidate.words[0]:
        return ""
    hashes = np.frombuffer(text.hashes, "<u4").reshape(-1, len(View))
    here = np.array([start])

    def seen(at: Ints, view: View) -> Ints:
        return hashes[:, view].take(at, mode="clip")

    for is_so, why in _SETTINGS:
        if is_so(seen, here)[0]:
            return "" if is_so(experience.sites.seen, takes()).any() else why
    if mark == "." and not took[LEFT] and _ends_no_sentence(candidate, src):
        return "this stop ends no sentence"
    if mark != "." and _spacing(seen, here)[0] not in _spacing(experience.sites.seen, takes()):
        return "it was never taken with such spaces around it"
    return ""


def _cuts_a_number(candidate: Candidate) -> bool:
    text, (start, end) = candidate.text.text, candidate.span
    return bool(_AFTER_LETTER(text, start)) or any(
        number.start < edge < number.end and text[digit].isdecimal()
        for number in find_numbers(text)
        for edge, digit in ((start, start), (end, end - 1))
    )


def _looks_like_a_unit(candidate: Candidate, src: str) -> bool:
    """It is no part of a longer word, nor an ending that src lacks, as in "die 80er"."""
    text, word = candidate.text.text, candidate.text.units[candidate.start + 1][1]
    start, end = candidate.span
    is_part = text[start - 1 : start].isalpha() or _GOES_ON(text, end)
    return not is_part and (not word.isascii() or not word.islower() or word in src.lower())


def _ends_no_sentence(candidate: Candidate, src: str) -> bool:
    """It follows a list's number, or a word after which src's sentence goes on, as "Inc." does."""
    units, start = candidate.text.units, candidate.start
    word = units[start - 1][1]
    if start == len(units) - PADDING - 1 or not word.isalnum():
        return False
    is_listed = word.isdecimal() and start == PADDING + 1
    return is_listed or bool(regex.search(rf"\b{word}\.(?:,| \p{{Ll}})", src))


def _is_repeated(seen: _Seen, at: Ints) -> Flags:
    mark = seen(at, View.WORD)
    return np.asarray((seen(at - 1, View.WORD) == mark) | (seen(at + 1, View.SPACED) == mark))


def _is_in_chain(seen: _Seen, at: Ints) -> Flags:
    """The same mark joins a third number to these two."""
    mark = seen(at, View.WORD)
    again = (seen(at - 2, View.SPACED) == mark) | (seen(at + 2, View.SPACED) == mark)
    return np.asarray(again & (seen(at - 1, View.CLASS) == hash_value(NUMBER)) & _joins(seen, at))


def _joins(seen: _Seen, at: Ints) -> Flags:
    """A word or a number touches it on each side."""
    before, after = seen(at - 1, View.CLASS), seen(at + 1, View.SPACED_CLASS)
    return np.asarray(~_has_gap(seen, at) & np.isin(before, _JOINED) & np.isin(after, _JOINED))


def _spacing(seen: _Seen, at: Ints) -> Ints:
    """Two bits: whether a space stands before it, and whether one stands after it."""
    return np.asarray(2 * _has_gap(seen, at) + _has_gap(seen, at + 1))


def _has_gap(seen: _Seen, at: Ints) -> Flags:
    return np.asarray(seen(at, View.SPACED) != seen(at, View.WORD))


_SETTINGS = (
    (_is_repeated, "it was never taken in a row of such marks"),
    (_is_in_chain, "it was never taken in a chain of numbers"),
    (_joins, "it was never taken inside a word"),
)
