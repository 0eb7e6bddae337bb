"""Checking files' translations, a block at a time."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from fairseq_pepe.assist.checks.findings import Finding
from fairseq_pepe.editing.assistant import Rivals
from fairseq_pepe.editing.pipeline import Pipeline
from fairseq_pepe.formats.units import Unit
from fairseq_pepe.jobs.files import segment_of

_UNITS_AT_ONCE = 1024


class FileChecker:
    """The files that one checker is given are also checked against each other."""

    def __init__(
        self, editor: Pipeline, user: str, project: str, skipped_kinds: Collection[str] = ()
    ) -> None:
        """`user` and `project` fill in where a unit names none."""
        self._editor, self._skipped_kinds = editor, skipped_kinds
        self._asker = user.strip(), project.strip(), {*editor.users}
        self._rivals = Rivals()

    def check(self, units: Iterable[Unit]) -> Iterator[tuple[Unit, list[Finding]]]:
        units = iter(units)
        while block := list(islice(units, _UNITS_AT_ONCE)):
            segments = [segment_of(unit, *self._asker) for unit in block]
            # A document is one delivery, whoever translated its parts. A table's users are apart.
            rivals = [
                self._rivals.of(segment if unit.row else replace(segment, user=""), unit.place)
                for unit, segment in zip(block, segments, strict=True)
            ]
            for unit, findings in zip(block, self._editor.check(segments, rivals), strict=True):
                findings += check_limits(unit, unit.text)
                yield unit, [each for each in findings if each.kind not in self._skipped_kinds]


def check_limits(unit: Unit, text: str) -> list[Finding]:
    """Find the limits of its place in the file that `text` is past."""
    messages = unit.excesses(text) if unit.excesses and text.strip() else ()
    return [Finding("limit", 0, len(text), message) for message in messages]
