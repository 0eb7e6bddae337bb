"""Changes that are never made, however sure the proposer is."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import regex

from fairseq_pepe.text.diffs import splice
from fairseq_pepe.text.markup import BREAKS, find_markup
from fairseq_pepe.text.segments import Edit, Proposal, Segment

_GROUPED = r"[1-9]\d{0,2}(?P<mark>[.,'’ \u00a0\u202f\u2009])\d{3}(?:(?P=mark)\d{3})*(?!\d)"
_NUMBER = regex.compile(
    rf"(?P<minus>(?<![\w-])[-−])?(?P<whole>{_GROUPED}|\d+)(?P<rest>(?:[.,٫]\d+)*)|\p{{No}}"
)


def guarded(segment: Segment, proposals: Iterable[Proposal]) -> list[Proposal]:
    """Keep each proposal that is safe together with those kept before it."""
    kept: list[Proposal] = []
    edits: list[Edit] = []
    for proposal in proposals:
        if (
            objection(segment.src, segment.mt, splice(segment.mt, [*edits, *proposal.edits]))
            is None
        ):
            kept.append(proposal)
            edits += proposal.edits
    return kept


def objection(src: str, mt: str, edited: str) -> str | None:
    """Say what harm turning `mt` into `edited` would do, if any."""
    if not edited.strip() or (_has_words(mt) and not _has_words(edited)):
        return "it empties the segment"
    if edited.count("\ufffd") > mt.count("\ufffd"):
        return "it writes a broken character"
    if _breaks(edited) != _breaks(mt):
        return "it changes a line break"
    markup = find_markup(edited)
    if markup != find_markup(mt) and not (markup and markup == find_markup(src)):
        return "it changes a tag, placeholder or address"
    before, after, wanted = _numbers(mt), _numbers(edited), _numbers(src)
    lost, gained = before - after, after - before
    # A number may be added from src, or replaced by one from src. None may just go.
    if not (
        gained <= wanted - before and lost <= before - wanted and lost.total() <= gained.total()
    ):
        return "it changes a number"
    return None


def _has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _breaks(text: str) -> list[str]:
    return [character for character in text if character in BREAKS]


def _numbers(text: str) -> Counter[str]:
    """Count values, whatever their digits and separators. A date counts as its parts."""
    text = regex.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0], digit[0])), text)
    values: Counter[str] = Counter()
    for number in _NUMBER.finditer(text):
        if number["whole"] is None:
            values[unicodedata.normalize("NFKC", number[0])] += 1
            continue
        sign = "-" if number["minus"] else ""
        parts = [regex.sub(r"\D", "", number["whole"]), *regex.findall(r"\d+", number["rest"])]
        if len(parts) == 2:
            values[f"{sign}{parts[0]}.{parts[1].rstrip('0')}".removesuffix(".")] += 1
        else:
            values.update(sign + (part.lstrip("0") or "0") for part in parts)
    return values
