"""Tags, placeholders and links, against those of src."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import regex

from fairseq_pepe.assist.checks.findings import Fault, Finding, quoted
from fairseq_pepe.text.code import code_spans
from fairseq_pepe.text.markup import is_like, markup_spans, opens_branch

_KIND = regex.compile(
    r"(?P<tag><(?!%)|\{\d+>|\{\\|\[/?[a-z])"
    r"|(?P<placeholder>[<%$]|#?\{|\[[A-Z\d_/]|`(?![^`]*\s`))"
    r"|(?P<link>\w|\]\()"
)
"""Other markup, such as an entity or a line break, is the translator's to add or drop."""
_BARE_PLACEHOLDER = regex.compile(r"[:$@]")
_TRANSLATED = regex.compile(
    r"""(?<=\b(?:alt|title|label|placeholder)=)(?:"[^"]*"|'[^']*')| "[^"]*"(?=\)$)"""
)
_TAG = regex.compile(r"<(/?)([\w:-]++)[^<>]*+(?<!/)>")


class _Item(NamedTuple):
    start: int
    end: int
    kind: str
    key: str
    """Its text, without the attributes that are translated."""


def check_markup(src: str, text: str, *, shares_source: bool) -> Iterator[Fault]:
    """One of several plural forms may leave out its number, or have one that src lacks."""
    wanted, given = _items(src, src), _items(text, src)
    if any(opens_branch(item.key) for item in wanted):
        # Languages differ in their number of plural forms, so nothing is counted.
        wanted, given = (
            [*{i.key: i for i in items if not opens_branch(i.key)}.values()]
            for items in (wanted, given)
        )
    for kind in ("tag", "placeholder", "link")[:: 2 if shares_source else 1]:
        ours, theirs = ([i for i in items if i.kind == kind] for items in (given, wanted))
        missing, added = _lacking(theirs, ours), _lacking(ours, theirs)
        for old, new in zip_longest(missing, added):
            yield _fault(kind, old, new, len(text))
        if not (missing or added) and (item := _out_of_order(theirs, ours)):
            message = f"{quoted(item.key)} is out of order."
            yield Fault(Finding(kind, item.start, item.end, message), "order")


def _items(text: str, src: str) -> list[_Item]:
    spans = markup_spans(text)
    items = [
        _Item(start, end, kind.lastgroup or "", _TRANSLATED.sub("", text[start:end]))
        for start, end in spans
        if (kind := _KIND.match(text, start, end))
    ]
    taken = {place for span in spans for place in range(*span)}
    bare = (
        _Item(start, end, "placeholder", text[start:end])
        for start, end in (code_spans(text, src) if _BARE_PLACEHOLDER.search(text) else ())
        if _BARE_PLACEHOLDER.match(text, start) and start not in taken
    )
    return sorted([*items, *bare])


def _lacking(items: list[_Item], others: list[_Item]) -> list[_Item]:
    unused = Counter(_unnumbered(item.key) for item in others)
    lacking = []
    for item in items:
        unused[key := _unnumbered(item.key)] -= 1
        if unused[key] < 0:
            lacking.append(item)
    return lacking


def _unnumbered(key: str) -> str:
    """A translation may write %2$s and %1$s, to swap two of %s."""
    return regex.sub(r"^%\d+\$", "%", key) if key[0] == "%" else key


def _fault(kind: str, old: _Item | None, new: _Item | None, length: int) -> Fault:
    case = f"{old and old.key} {new and new.key}"
    if new is None:
        assert old
        message = f"The source's {quoted(old.key)} is missing."
        return Fault(Finding(kind, length, length, message), "missing", case)
    if old is None:
        message = f"{quoted(new.key)} is not in the source, or not so often."
        return Fault(Finding(kind, new.start, new.end, message), "added", case)
    message = f"The source has {quoted(old.key)}, not {quoted(new.key)}."
    return Fault(Finding(kind, new.start, new.end, message), "changed", case)


def _out_of_order(wanted: list[_Item], given: list[_Item]) -> _Item | None:
    """Word order may move anything but a tag's end before its start, or %d before %s."""
    theirs, ours = ([i for i in items if i.key[0] == "%"] for items in (wanted, given))
    is_numbered = any("$" in item.key for item in ours)
    if not (is_numbered or is_like([i.key for i in theirs], [i.key for i in ours])):
        return next(new for old, new in zip(theirs, ours, strict=True) if old.key != new.key)
    return None if _badly_nested(wanted) else _badly_nested(given)


def _badly_nested(items: list[_Item]) -> _Item | None:
    tags = [(item, tag) for item in items if (tag := _TAG.fullmatch(item.key))]
    closed, is_open = {tag[2] for _, tag in tags if tag[1]}, []
    for item, tag in tags:
        if not tag[1]:
            is_open += [tag[2]] * (tag[2] in closed)
        elif not is_open or is_open.pop() != tag[2]:
            return item
    return None
