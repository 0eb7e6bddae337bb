"""Text that breaks a habit: a sure edit would change it, and the user's own work bears that out.

A rule may be sure of "Sie" -> "du" in MT, while the user still delivers "Sie" for "they". So there
is a finding only where the old words have all but vanished from their latest translations.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import regex

from fairseq_pepe.assist.checks.findings import Finding, quoted
from fairseq_pepe.assist.words import LETTER
from fairseq_pepe.memory.readers import History
from fairseq_pepe.text.segments import Edit

_LATEST_ROWS, _MOST_KEPT_SHARE = 20, 0.1
_MOST_EDITS = 20
_BEFORE = regex.compile(rf"(?r)(?:{LETTER}+|\S)?\s*", regex.V1)
_AFTER = regex.compile(rf"\s*(?:{LETTER}+|\S)?", regex.V1)


def check_habits(history: History, text: str, edits: Iterable[Edit]) -> Iterator[Finding]:
    for edit in islice(edits, _MOST_EDITS):
        start, end = _shown(text, edit)
        old = text[start:end].strip()
        new = (text[start : edit.start] + edit.text + text[edit.end : end]).strip()
        # An edit that only adds may have been made already.
        is_made = old in new and new in text[max(start - len(new), 0) : end + len(new)]
        if old and not is_made and not _is_delivered(history, old):
            advice = f"becomes {quoted(new)}" if new else "is left out"
            yield Finding("habit", start, end, f"In your post-edits, {quoted(old)} {advice}.")


def _shown(text: str, edit: Edit) -> tuple[int, int]:
    """An insertion, or a change of spaces, shows only with the word or mark beside it."""
    if text[edit.start : edit.end].strip():
        return edit.start, edit.end
    before, after = _BEFORE.match(text, 0, edit.start), _AFTER.match(text, edit.end)
    assert before
    assert after
    if not after[0].strip():
        return before.start(), edit.end
    # Any word may stand before a colon that wants its space.
    is_mark = not after[0][-1].isalnum() and edit.start < edit.end
    return edit.start if is_mark else before.start(), after.end()


def _is_delivered(history: History, phrase: str) -> bool:
    edges = (rf"(?<!{LETTER}(?={LETTER}))", rf"(?!(?<={LETTER}){LETTER})")
    find = regex.compile(regex.escape(phrase).join(edges), regex.V1).search
    rows = (row for row in history.latest() if phrase in row.pe or phrase in row.mt)
    kept = (bool(find(row.pe)) for row in rows if find(row.pe) or find(row.mt))
    latest = list(islice(kept, _LATEST_ROWS))
    return sum(latest) > _MOST_KEPT_SHARE * len(latest)
