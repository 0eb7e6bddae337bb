"""XLSX. Cells are written into a sheet's own XML, so that all else stays as it was."""

import io
import re
import shutil
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import IO, Any
from xml.sax.saxutils import escape

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ERROR_CODES
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.escape import unescape

from fairseq_pepe.errors import PepeError, first_line
from fairseq_pepe.formats import xml_tree
from fairseq_pepe.formats.headers import MEANINGS, Line
from fairseq_pepe.formats.patches import Patch, write_patched
from fairseq_pepe.formats.rows import Row, column_name
from fairseq_pepe.formats.source import Source

_MAX_CELL, _MAX_ROWS = 32_767, 1_048_576
_UNWRITABLE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[\dA-Fa-f]{4}_)")


def read_sheets(source: Source, chosen: str | None) -> Iterator[tuple[str, Iterator[Line]]]:
    """Yield the name and lines of the chosen sheet, or else of each visible one."""
    with _opened(source) as book:
        names = [sheet.title for sheet in book.worksheets]
        if chosen is not None and chosen not in names:
            raise PepeError(
                f'{source.name}: no sheet "{chosen}" among {", ".join(names[:20])}. Check --sheet.'
            )
        for sheet in book.worksheets:
            if sheet.title == chosen or (chosen is None and sheet.sheet_state == "visible"):
                yield sheet.title, _lines(source, sheet)


def without_errors(row: Row) -> Row:
    """A formula's #N/A is nobody's text."""
    row.cells = [
        "" if cell in ERROR_CODES and column_name(name) in MEANINGS else cell
        for name, cell in zip(row.header, row.cells, strict=True)
    ]
    return row


def rewrite(
    source: Source,
    changes: Mapping[str, Mapping[int, Mapping[int, str]]],
    like: Mapping[str, int],
    output: IO[bytes],
) -> None:
    """Set cells by sheet, row and position. New ones take the style of the column at `like`."""
    with _opened(source) as book:
        sheets = {book[title]._worksheet_path: title for title in changes}
    packed = io.BytesIO()
    with source.open() as file, zipfile.ZipFile(file) as old, zipfile.ZipFile(packed, "w") as new:
        for member in old.infolist():
            entry = zipfile.ZipInfo(member.filename, member.date_time)
            entry.compress_type = zipfile.ZIP_DEFLATED
            with old.open(member) as before, new.open(entry, "w") as after:
                if (title := sheets.get(member.filename)) is None:
                    shutil.copyfileobj(before, after)
                    continue
                part = Source(f"{source.name}, sheet {title}", before.read())
                patches = _patches(part, changes[title], like[title])
                write_patched(part, xml_tree.declared_codec(part), patches, after)
    output.write(packed.getvalue())


def write_new(lines: Iterable[Sequence[str]], output: IO[bytes]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    with closing(sheet):
        for number, texts in enumerate(lines, start=1):
            if number > _MAX_ROWS:
                raise PepeError(f"Row {number}: a workbook holds {_MAX_ROWS:,} rows. Write .csv.")
            cells = [WriteOnlyCell(sheet, _storable(f"Row {number}", text)) for text in texts]
            for cell in cells:
                cell.data_type = "s"  # Or "=1+1" would be a formula.
            sheet.append(cells)
    packed = io.BytesIO()
    book.save(packed)
    output.write(packed.getvalue())


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    with source.open() as file:
        with _reporting(source.name):
            archive = zipfile.ZipFile(file)
            source.require_size(sum(member.file_size for member in archive.infolist()))
            for name in archive.namelist():
                with archive.open(name) as part:
                    xml_tree.refuse_entities(f"{source.name}, {name}", part)
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with closing(book):
            yield book


@contextmanager
def _reporting(place: str) -> Iterator[None]:
    try:
        yield
    except PepeError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise PepeError(
            f"{place}: not a readable workbook ({first_line(error)}). "
            "Save it as .xlsx, with no password."
        ) from error


def _lines(source: Source, sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    with _reporting(f"{source.name}, sheet {sheet.title}"):
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            if number > _MAX_ROWS:
                raise ValueError(f"it has more than {_MAX_ROWS:,} rows")
            cells = ["" if value is None else _unescaped(str(value)) for value in values]
            while cells and not cells[-1]:
                cells.pop()
            if "".join(cells).strip():
                yield number, cells


def _unescaped(text: str) -> str:
    """Some programs spell an emoji as its two surrogates."""
    return (
        unescape(text).encode("utf-16", "surrogatepass").decode("utf-16") if "_x" in text else text
    )


def _patches(part: Source, rows: Mapping[int, Mapping[int, str]], like: int) -> Iterator[Patch]:
    number, width = 0, max(max(cells) for cells in rows.values()) + 1
    for row, _ in xml_tree.read_elements(part, {"dimension", "row"}):
        if row.name == "dimension":
            if (corner := re.search(r":([A-Z]+)\d", row.tag)) and _position(corner[1]) < width:
                widened = row.tag.replace(f":{corner[1]}", f":{get_column_letter(width)}")
                yield Patch(row.start, row.inner[0], widened)
            continue
        number = int(row.get("r") or number + 1)
        if number in rows:
            yield Patch(row.start, row.inner[0], re.sub(r'\sspans="[^"]*"', "", row.tag))
            yield from _cell_patches(f"{part.name}, row {number}", row, number, rows[number], like)


def _cell_patches(
    place: str, row: xml_tree.Node, number: int, texts: Mapping[int, str], like: int
) -> Iterator[Patch]:
    cells, position = {}, -1
    for cell in row.all("c"):
        position = _position(cell.get("r")) if cell.get("r") else position + 1
        cells[position] = cell
    prefix = row.tag[1 : row.tag.index("row")]
    for position, text in sorted(texts.items()):
        if position in cells and cells[position].find("f"):
            raise PepeError(
                f"{place}: the edit would replace the formula in column "
                f"{get_column_letter(position + 1)}. Give that column a header of its own."
            )
        model = cells.get(position) or cells.get(like)
        style = f' s="{int(model.get("s"))}"' if model and model.get("s").isdecimal() else ""
        new = (
            f'<{prefix}c r="{get_column_letter(position + 1)}{number}"{style} t="inlineStr">'
            f'<{prefix}is><{prefix}t xml:space="preserve">{escape(_storable(place, text))}'
            f"</{prefix}t></{prefix}is></{prefix}c>"
        )
        if position in cells:
            yield Patch(cells[position].start, cells[position].end, new)
        else:
            after = max((c.end for p, c in cells.items() if p < position), default=row.inner[0])
            yield Patch(after, after, new)


def _position(reference: str) -> int:
    return column_index_from_string(reference.rstrip("0123456789")) - 1


def _storable(place: str, text: str) -> str:
    text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(text) > _MAX_CELL:
        raise PepeError(f"{place}: a workbook's cell holds {_MAX_CELL:,} characters. Write .csv.")
    return text
