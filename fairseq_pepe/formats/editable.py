"""A file of any format, as segments to edit and a way to write it back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Protocol

from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats import delimited, documents, json_lines, kinds, parallel, table, tsv
from fairseq_pepe.formats.columns import Columns
from fairseq_pepe.formats.options import FileOptions
from fairseq_pepe.formats.patches import Patch, Unfit, write_patched
from fairseq_pepe.formats.rows import Heading, Row, positions
from fairseq_pepe.formats.source import Source
from fairseq_pepe.formats.units import Document, Skipped, Unit

Answer = tuple[Unit, Mapping[str, str]]
"""A unit and its new columns: ape and, for a table, perhaps explanation."""


class Editable(Protocol):
    name: str

    def survey(self, skipped: Skipped) -> int:
        """Check the whole file, and count the segments to edit. Call it before `write`."""

    def units(self) -> Iterator[Unit]: ...

    def write(self, answers: Iterable[Answer], output: IO[bytes]) -> None:
        """Write the file as the answers come, which is in the order of `units`."""


def open_editable(files: Mapping[str, Source], kind: str, options: FileOptions) -> Editable:
    """`files` has the one to edit as "mt", and those that go with it."""
    if kind in kinds.TABLES:
        return TableFile(files["mt"], options)
    return DocumentFile(files, kind, options)


class DocumentFile:
    """A file in which the edited text takes the place of the MT."""

    def __init__(self, files: Mapping[str, Source], kind: str, options: FileOptions) -> None:
        self._files, self._kind, self._options = files, kind, options
        self.name, self._is_idle = files["mt"].name, False

    def survey(self, skipped: Skipped) -> int:
        count = sum(1 for _ in self._chosen(skipped))
        self._is_idle = not count
        return count

    def units(self) -> Iterator[Unit]:
        return iter(()) if self._is_idle else self._chosen(Skipped())

    def write(self, answers: Iterable[Answer], output: IO[bytes]) -> None:
        changed = ((unit, cells["ape"]) for unit, cells in answers if cells["ape"] != unit.text)
        patches = (_patch(unit, text) for unit, text in changed)
        write_patched(self._files["mt"], self._open().codec, patches, output)

    def _open(self) -> Document:
        if self._kind == kinds.LINES:
            return parallel.read_document(self._files, self._options.encoding)
        return documents.open_document(self._files["mt"], self._kind, self._options)

    def _chosen(self, skipped: Skipped) -> Iterator[Unit]:
        units: Iterable[Unit] = self._open().units
        if self._kind == kinds.LINES:
            return iter(units)
        if "src" in self._files:
            units = documents.with_sources(units, self._files["src"], self._options)
        return documents.to_edit(units, self._options, skipped)


class TableFile:
    """A table, which gets new columns and is otherwise left as it was."""

    def __init__(self, files: Source | Mapping[str, Source], options: FileOptions) -> None:
        """Several files are parallel text, which only `Merged` writes."""
        self._files, self._options = files, options
        self._source = files if isinstance(files, Source) else files["mt"]
        self.name = self._source.name
        self.shapes: dict[tuple[str, ...], Row] = {}
        """A row under each header."""
        self._widths: dict[str, int] = defaultdict(int)

    @property
    def kind(self) -> str:
        is_one = isinstance(self._files, Source)
        return table.table_kind(self._source, self._options) if is_one else kinds.LINES

    @property
    def is_utf_8(self) -> bool:
        return self._source.codec(self._options.encoding) == "utf-8"

    def survey(self, skipped: Skipped) -> int:
        count = 0
        for unit in self._units(skipped):
            row, count = _row(unit), count + 1
            self.shapes.setdefault(tuple(row.header), row)
            sheet = row.heading.sheet if row.heading else ""
            self._widths[sheet] = max(self._widths[sheet], len(row.cells))
        return count

    def units(self) -> Iterator[Unit]:
        return self._units(Skipped())

    def _units(self, skipped: Skipped) -> Iterator[Unit]:
        if isinstance(self._files, Source):
            rows = table.read_table(self._files, ("src", "mt"), self._options, skipped)
        else:
            rows = parallel.read_parallel(self._files, self._options.encoding)
        for row in rows:
            s = row.segment()
            yield Unit(
                place=row.place, src=s.src, text=s.mt, user=s.user, project=s.project, row=row
            )

    def write(self, answers: Iterable[Answer], output: IO[bytes]) -> None:
        assert isinstance(self._files, Source)
        kind = table.spelling(self._source, self._options)
        if kind == "jsonl":
            keys = ((_row(unit).number, _by_key(_row(unit), cells)) for unit, cells in answers)
            json_lines.rewrite(self._source, self._options, keys, output)
        elif kind in ("csv", "tsv"):
            changes = ((number, cells) for _, number, cells in self._changes(answers))
            (delimited if kind == "csv" else tsv).rewrite(
                self._source, self._options, changes, output
            )
        else:
            from fairseq_pepe.formats import workbook  # openpyxl is slow to import.

            sheets: dict[str, dict[int, dict[int, str]]] = defaultdict(dict)
            like = {}
            for row, number, cells in self._changes(answers):
                sheets[_heading(row).sheet][number] = cells
                like[_heading(row).sheet] = positions(tuple(row.header))["mt"]
            workbook.rewrite(self._source, sheets, like, output)

    def _changes(self, answers: Iterable[Answer]) -> Iterator[tuple[Row, int, dict[int, str]]]:
        """Yield each row's new cells by position, and before a sheet's first, its header's."""
        sheet = None
        places: dict[str, int] = {}
        for unit, cells in answers:
            row = _row(unit)
            if (heading := _heading(row)).sheet != sheet:
                sheet, known = heading.sheet, positions(tuple(row.header))
                absent = [column for column in cells if column not in known]
                new = dict(enumerate(absent, start=self._widths[sheet]))
                places = known | {column: position for position, column in new.items()}
                if new:
                    yield row, heading.number, new
            yield row, row.number, {places[column]: text for column, text in cells.items()}


class Merged:
    """Tables that have been surveyed, written as one new table."""

    def __init__(self, tables: Sequence[TableFile], kind: str) -> None:
        self._tables, self._kind = tables, kind

    def write(self, answers: Iterable[Answer], output: IO[bytes]) -> None:
        answers = iter(answers)
        first, columns = next(answers), Columns()
        for row in (row for file in self._tables for row in file.shapes.values()):
            columns.add(row.header, row.heading.cells if row.heading else ())
        columns.add(list(first[1]))
        lines = (columns.line(_row(unit), cells) for unit, cells in chain([first], answers))
        table.write_table(output, self._kind, columns.header, lines)


def _patch(unit: Unit, text: str) -> Patch:
    assert unit.patch
    try:
        return unit.patch(text)
    except Unfit as why:
        raise PepeError(f"{unit.place}: the text cannot be written: {why}. Change it.") from why


def _row(unit: Unit) -> Row:
    assert unit.row
    return unit.row


def _heading(row: Row) -> Heading:
    assert row.heading
    return row.heading


def _by_key(row: Row, cells: Mapping[str, str]) -> dict[str, str]:
    keys = {name: _heading(row).cells[n] for name, n in positions(tuple(row.header)).items()}
    return {keys.get(column, column): text for column, text in cells.items()}
