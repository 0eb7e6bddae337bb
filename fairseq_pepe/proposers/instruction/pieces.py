"""Cutting a rewritten segment into edits that can each be taken alone.

mt       Sie können das Handy heute hier kaufen
answer   Du kannst das Handy hier heute kaufen.
pieces   Sie können -> Du kannst      neighbours stay together
         heute … -> … heute           so do the two ends of a move
         -> .
"""

from collections.abc import Sequence
from enum import StrEnum

from rapidfuzz.distance import Indel

from fairseq_pepe.text.diffs import edits_between, split_units
from fairseq_pepe.text.segments import Edit

_LEAST_LIKENESS = 0.5
_FEW_WORDS, _MOST_WORDS = 3, 10
_LIKE_FORMS = 0.7

Piece = tuple[Edit, ...]


class Kind(StrEnum):
    """A model may be good at one and bad at another. Records are stored under these names."""

    MARKS = "marks or capitals"
    FORM = "a word's form"
    WORDS = "a choice of words"
    ADDED = "added words"
    DROPPED = "dropped words"
    REWRITE = "a longer rewrite"


def cut(mt: str, answer: str) -> list[Piece]:
    """An answer that is no edit of mt, such as a refusal or a chat, gives nothing."""
    text, answer = mt.strip(), answer.strip()
    if len(answer) > 3 * len(text) + 20 or answer.count("\n") != text.count("\n"):
        return []
    # Any two long sentences share half of their letters, so there the words must agree.
    words = [[unit for unit in split_units(each) if unit.strip()] for each in (text, answer)]
    compared = words if len(words[0]) > _MOST_WORDS else (text, answer)
    if Indel.normalized_similarity(*compared) < _LEAST_LIKENESS:
        return []
    pieces = _with_moves(mt, _runs(mt, edits_between(text, answer, mt.index(text))))
    return [piece for piece in pieces if max(map(len, _words(mt, piece))) <= _MOST_WORDS]


def kind_of(mt: str, piece: Piece) -> Kind:
    old, new = _words(mt, piece)
    if "".join(old) == "".join(new):
        return Kind.MARKS
    if len(piece) > 1 or max(len(old), len(new)) > _FEW_WORDS:
        return Kind.REWRITE
    if not (old and new):
        return Kind.ADDED if new else Kind.DROPPED
    is_form = Indel.normalized_similarity(" ".join(old), " ".join(new)) >= _LIKE_FORMS
    return Kind.FORM if is_form and len(old) == len(new) else Kind.WORDS


def _runs(mt: str, edits: Sequence[Edit]) -> list[Edit]:
    """Join edits that only spaces part."""
    runs: list[Edit] = []
    for edit in edits:
        if runs and not (gap := mt[runs[-1].end : edit.start]).strip():
            runs[-1] = Edit(runs[-1].start, edit.end, runs[-1].text + gap + edit.text)
        else:
            runs.append(edit)
    return runs


def _with_moves(mt: str, runs: list[Edit]) -> list[Piece]:
    """Join runs of which one drops a word that another adds. Either alone loses or doubles it."""
    groups: list[tuple[list[Edit], set[str], set[str]]] = []
    for run in runs:
        old, new = map(set, _words(mt, (run,)))
        edits, dropped, added = [run], old - new, new - old
        for group in [g for g in groups if g[1] & added or g[2] & dropped]:
            groups.remove(group)
            edits, dropped, added = group[0] + edits, group[1] | dropped, group[2] | added
        groups.append((edits, dropped, added))
    return [tuple(sorted(edits, key=lambda edit: edit.start)) for edits, _, _ in groups]


def _words(mt: str, piece: Piece) -> tuple[list[str], list[str]]:
    def words(text: str) -> list[str]:
        return [unit.casefold() for unit in split_units(text) if unit[0].isalnum()]

    return (
        [word for edit in piece for word in words(mt[edit.start : edit.end])],
        [word for edit in piece for word in words(edit.text)],
    )
