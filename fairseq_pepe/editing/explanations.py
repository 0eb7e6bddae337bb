"""A result's reasons, in a few lines."""

from collections.abc import Sequence

from fairseq_pepe.editing.results import Change, Declined, Example, Result, Suggestion
from fairseq_pepe.text.diffs import carry_offset, edits_between
from fairseq_pepe.text.segments import Edit
from fairseq_pepe.text.wording import counted

_LONGEST_QUOTE = 200
_MOST_MADE, _MOST_DECLINED, _MOST_SPELLED = 5, 2, 3
_AROUND = 20
"""The characters that are quoted on each side of a past correction."""


def explain(mt: str, result: Result) -> list[str]:
    """Give a line to each reason for edits, to each suggestion, and to a few edits not made."""
    reasons: dict[tuple[str, str], list[Change]] = {}
    for change in result.edits:
        reasons.setdefault((change.origin, change.reason), []).append(change)
    made, declined = [*reasons.values()], _worth_telling(result)
    lines = [
        f"Made{_spell(mt, same)} {_grounds(same[0])}{_quote(mt, same[0], same[0].examples)}"
        for same in made[:_MOST_MADE]
    ]
    if rest := made[_MOST_MADE:]:
        lines.append(f"Made {counted(sum(map(len, rest)), 'more edit')}, which --review shows.")
    lines += [f"Suggested{_spell(mt, s.edits)} {_grounds(s)}" for s in result.suggestions]
    lines += [
        f"Not made{_spell(mt, item.edits)} ({item.origin}{item.reason and ', '}{item.reason}): "
        f"{item.why}."
        for item in declined
    ]
    return [" ".join(line.splitlines()) for line in lines]


def list_suggestions(mt: str, result: Result) -> str:
    """Fit them in a table's cell: «Handy» → «Telefon» (55%) | …"""

    def spell(edit: Edit) -> str:
        start, end = edit.start, edit.end
        if not (mt[start:end].strip() and edit.text.strip()):  # Its neighbours show the place.
            start = mt.rfind(" ", max(start - _AROUND, 0), max(start - 1, 0)) + 1 or start - _AROUND
            end = space if (space := mt.find(" ", end + 1, end + _AROUND)) >= 0 else end + _AROUND
            start = max(start, 0)
        return f"«{mt[start:end]}» → «{mt[start : edit.start]}{edit.text}{mt[edit.end : end]}»"

    return " | ".join(
        f"{' and '.join(map(spell, s.edits))} ({s.confidence:.0%})" for s in result.suggestions
    )


def shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"


def _worth_telling(result: Result) -> list[Declined]:
    """Keep the first for each place, where nothing is made or suggested."""
    told: list[Edit] = [*result.edits, *(e for s in result.suggestions for e in s.edits)]
    kept = []
    for item in result.declined:
        if not any(a.start <= b.end and b.start <= a.end for a in item.edits for b in told):
            kept.append(item)
            told += item.edits
        if len(kept) == _MOST_DECLINED:
            break
    return kept


def _grounds(item: Change | Suggestion) -> str:
    return f"({item.origin}, confidence {item.confidence:.2f}){item.reason and ': '}{item.reason}."


def _spell(mt: str, edits: Sequence[Edit]) -> str:
    spelled = " and".join(
        f" {e.start}:{e.end} «{shorten(mt[e.start : e.end])}» → «{shorten(e.text)}»"
        for e in edits[:_MOST_SPELLED]
    )
    return spelled + f" and {len(edits) - _MOST_SPELLED} more" * (len(edits) > _MOST_SPELLED)


def _quote(mt: str, change: Edit, examples: Sequence[Example]) -> str:
    """Quote the latest past correction, around the place where it made this very change."""
    for example in examples:
        edits = edits_between(example.mt, example.pe)
        for edit in edits:
            old = example.mt[edit.start : edit.end]
            if mt[change.start : change.end] in old and change.text in edit.text:
                start = carry_offset(edit.start, edits)
                before = _excerpt(example.mt, edit.start, edit.end)
                after = _excerpt(example.pe, start, start + len(edit.text))
                return f" Past corrections: «{before}» → «{after}»"
    return ""


def _excerpt(text: str, start: int, end: int) -> str:
    start, end = max(start - _AROUND, 0), end + _AROUND
    return "…" * (start > 0) + shorten(text[start:end]) + "…" * (end < len(text))
