"""Reading and writing tables of any format."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

from fairseq_pepe import storage
from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats import delimited, headers, json_lines, kinds, tsv
from fairseq_pepe.formats.columns import Columns
from fairseq_pepe.formats.options import DEFAULTS, FileOptions
from fairseq_pepe.formats.rows import SPLITS, Heading, Row
from fairseq_pepe.formats.source import BOM, Source
from fairseq_pepe.formats.units import Skipped

__all__ = ["SPLITS", "Row", "read_rows", "write_rows"]

logger = logging.getLogger(__name__)

_RAGGED = {
    "tsv": "Look for a tab or a line break inside a cell, or a missing tab. "
    "If such cells are in quotes, give --format csv.",
    "csv": "Put a cell that holds the separator in quotes, or add the missing cell.",
}


def read_rows(
    paths: Iterable[Path], required: Sequence[str], options: FileOptions = DEFAULTS
) -> Iterator[Row]:
    for path in paths:
        yield from read_table(Source.at(path), required, options)


def table_kind(source: Source, options: FileOptions) -> str:
    kind = kinds.kind_of(source, options.format)
    if kind not in kinds.TABLES:
        raise PepeError(f"{source.name}: not a table. Give TSV, CSV, XLSX or JSON lines.")
    if kind == "csv" and not options.format:
        dialect = delimited.find_dialect(source, options)
        return "tsv" if dialect.separator == "\t" and not dialect.is_quoted else kind
    return kind


def spelling(source: Source, options: FileOptions) -> str:
    """Name the format by whose rules the cells are spelled."""
    kind = table_kind(source, options)
    return "csv" if kind == "tsv" and delimited.is_spreadsheet_text(source, options) else kind


def read_table(
    source: Source, required: Sequence[str], options: FileOptions, skipped: Skipped | None = None
) -> Iterator[Row]:
    kind, skipped = spelling(source, options), skipped or Skipped()
    if kind == "jsonl":
        rows = json_lines.read(source, required, options)
    elif kind == "xlsx":
        rows = _read_workbook(source, required, options, skipped)
    else:
        lines = (
            tsv.read_lines(source, options.encoding)
            if kind == "tsv"
            else delimited.read_lines(source, options)
        )
        rows = _below_header(source.name, "", lines, required, options, _RAGGED[kind])
        if kind == "tsv" and not options.format:
            rows = _doubting_quotes(rows, skipped)
    if "pe" in required and "pe" not in options.columns:
        rows = headers.refusing_marks(rows)
    if (first := next(rows, None)) is None:
        where = "" if kind == "jsonl" else " below the header"
        raise PepeError(f"{source.name}: there are no rows{where}. Add some.")
    return chain([first], rows)


def _doubting_quotes(rows: Iterator[Row], skipped: Skipped) -> Iterator[Row]:
    doubt = "a cell is quoted as in CSV, and TSV keeps its quotes. To drop them, give --format csv."
    for row in rows:
        if any(map(delimited.looks_quoted, row.cells)):
            skipped.warn(row.place, doubt)
        yield row


def _read_workbook(
    source: Source, required: Sequence[str], options: FileOptions, skipped: Skipped
) -> Iterator[Row]:
    """Read each sheet that has the columns."""
    from fairseq_pepe.formats import workbook  # openpyxl is slow to import.

    faults, is_read = [], False
    for sheet, lines in workbook.read_sheets(source, options.sheet):
        try:
            name = f"{source.name}, sheet {sheet}"
            rows = _below_header(name, sheet, lines, required, options, None)
            yield from map(workbook.without_errors, rows)
            is_read = True
        except _NoHeader as fault:
            faults.append(fault)
    if faults and not is_read:
        raise max(faults, key=lambda fault: fault.likeness)
    for other in faults:
        skipped.add(other.place, "of the sheets, for want of the columns")


class _NoHeader(PepeError):
    def __init__(self, message: str, place: str, likeness: int = 0) -> None:
        super().__init__(message)
        self.place, self.likeness = place, likeness


def _below_header(
    name: str,
    sheet: str,
    lines: Iterator[headers.Line],
    required: Sequence[str],
    options: FileOptions,
    remedy: str | None,
) -> Iterator[Row]:
    """`remedy` is for a row of another width than the header's. With none, that is no fault."""
    found, lines = headers.find_header(lines, required, options.columns)
    if found is None:
        noun = "sheet" if sheet else "file"
        raise _NoHeader(f"{name}: the {noun} is empty. Add a header and rows.", name)
    heading = Heading(tuple(found[1]), found[0], sheet)
    try:
        place = f"{name}, row {heading.number}"
        header = headers.name_columns(place, heading.cells, required, options)
    except PepeError as error:
        raise _NoHeader(
            str(error), name, headers.likeness(heading.cells, options.columns)
        ) from None
    renamed = (cell for cell, new in zip(heading.cells, header, strict=True) if cell != new)
    if remedy == _RAGGED["tsv"] and any(cell.startswith('"') for cell in renamed):
        raise PepeError(f"{place}: the cells are in quotes, which TSV keeps. Give --format csv.")
    width = len(header)
    for number, cells in lines:
        place = f"{name}, row {number}"
        if len(cells) == width:
            yield Row(place, header, cells, heading, number)
        elif len(cells) > width and not "".join(cells[width:]).strip():
            yield Row(place, header, cells[:width], heading, number)
        elif remedy is None:
            more = ("",) * (len(cells) - width)
            wider = Heading(heading.cells + more, heading.number, sheet)
            yield Row(place, header + more, cells + [""] * (width - len(cells)), wider, number)
        elif "".join(cells).strip():
            raise PepeError(f"{place}: {len(cells)} cells, but the header has {width}. {remedy}")


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> int:
    """Write these columns of each row as it comes, and return how many rows there were."""
    with storage.writing_bytes(path) as file:
        return write_table(file, output_kind(path), columns, map(Columns(columns).line, rows))


def output_kind(path: Path | None) -> str:
    kind = kinds.SUFFIXES.get(path.suffix.lower()) if path else None
    return kind if kind and kind in kinds.TABLES else "tsv"


def write_table(
    output: IO[bytes], kind: str, header: Sequence[str], lines: Iterable[Sequence[str]]
) -> int:
    """Write each line as it comes, and return how many there were."""
    count = flattened = 0

    def counted() -> Iterator[Sequence[str]]:
        nonlocal count
        for line in lines:
            count += 1
            yield line

    if kind == "xlsx":
        from fairseq_pepe.formats import workbook

        workbook.write_new(chain([header], counted()), output)
    elif kind == "jsonl":
        for line in counted():
            output.write(json_lines.format_line(f"Row {count}", header, line).encode())
    elif kind == "csv":
        output.write(BOM.encode())  # Excel takes a file without one for a local encoding.
        output.writelines(delimited.format_line(x).encode() for x in chain([header], counted()))
    else:
        for line in chain([header], counted()):
            text = "\t".join(line) + "\n"
            if text.count("\t") >= len(line) or text.count("\n") > 1 or "\r" in text:
                text, flattened = tsv.format_lines([line]), flattened + 1
            output.write(text.encode())
    if flattened:
        logger.warning(
            "Warning: TSV cannot hold a tab or line break inside a cell, so they became spaces in "
            "%d of the rows. To keep them, give -o a name that ends in .csv, .xlsx or .jsonl.",
            flattened,
        )
    return count
