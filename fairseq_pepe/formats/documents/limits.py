"""The sizes that a file allows its translations."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import regex

from fairseq_pepe.formats.patches import Unfit


class Measure(NamedTuple):
    name: str
    size: Callable[[str], int]


def in_bytes(codec: str) -> Measure:
    return Measure("bytes", lambda text: len(text.encode(codec, "replace")))


CHARACTERS = Measure("characters", len)
GLYPHS = Measure("characters", lambda text: len(regex.findall(r"\X", text)))
LINES = Measure("lines", lambda text: text.count("\n") + 1)
_FLAG = re.compile(r"(?:^|,)\s*max-length:\s*(\d{1,9})\s*(?=,|$)")


class Limit(NamedTuple):
    """Segments that share a limit are edited apart, so each gets an equal part of what is left."""

    measure: Measure
    least: int | None
    most: int | None
    total: int | None = None
    """The size of all that it binds, if that is more than the segment."""
    sharers: int = 1


def flagged(flags: str) -> list[Limit]:
    """Read Weblate's flags, which it keeps in PO and XLIFF."""
    return [Limit(CHARACTERS, None, int(most)) for most in _FLAG.findall(flags)]


def require_within(limits: Iterable[Limit], old: str, new: str) -> None:
    """What is past a limit already may still be edited, if it gets no worse."""
    for measure, least, most, total, sharers in limits:
        before = measure.size(old)
        growth, total = measure.size(new) - before, before if total is None else total
        if most is not None and growth > max(most - total, 0) // sharers:
            raise Unfit(f"it passes the unit's limit of {most} {measure.name}")
        if least is not None and -growth > max(total - least, 0) // sharers:
            raise Unfit(f"it falls below the unit's minimum of {least} {measure.name}")


def excesses(limits: Iterable[Limit], old: str, new: str) -> Iterator[str]:
    """Describe each limit that `new` is past, in the place of `old`."""
    for measure, least, most, total, sharers in limits:
        size = measure.size(new) + (0 if total is None else total - measure.size(old))
        has = f"{'With the segments that share its limit, it' if sharers > 1 else 'It'} has"
        if most is not None and size > most:
            yield f"{has} {size} {measure.name}, and the limit is {most}."
        if least is not None and size < least:
            yield f"{has} {size} {measure.name}, and the minimum is {least}."
