"""The formats, and which of them a file has.

A format is one module and one line of FORMATS. Its reader is `read(source, options)`, and gives a
`Table` or a `Document`, which also knows how to write the file back.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from pathlib import PurePath
from typing import IO

from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats.documents import po, subtitles, tmx, xliff
from fairseq_pepe.formats.options import FileOptions
from fairseq_pepe.formats.source import Source
from fairseq_pepe.formats.tables import delimited, json_lines, tsv, workbook
from fairseq_pepe.formats.tables.sheets import Table
from fairseq_pepe.formats.units import Document


class Pairing(Enum):
    """How a file's segments find their own in another file, such as that of --src."""

    BY_ID = auto()
    BY_TIME = auto()


@dataclass(frozen=True)
class Format:
    name: str
    endings: str = ""
    """Those of the files that are taken from a folder, with spaces between."""
    _: KW_ONLY
    named_only: str = ""
    """Endings that count only where the user names the file, or the format."""
    passes_for: tuple[str, Callable[[Source, FileOptions], bool]] | None = None
    """Another format under whose endings it comes, and how to tell it by its content."""
    has_source: bool = False
    """Whether the file holds the source text beside the translation."""

    @property
    def is_table(self) -> bool:
        return isinstance(self, TableFormat)

    @property
    def goes_with(self) -> tuple[str, ...]:
        """The columns that other files may give it."""
        return ("src", "mt", "pe", "ape", "user")


@dataclass(frozen=True)
class TableFormat(Format):
    _: KW_ONLY
    read: Callable[[Source, FileOptions], Table]
    write: Callable[[Sequence[str], Iterable[Sequence[str]], IO[bytes]], None]
    """Writes a new table from a header and lines."""
    is_text: bool = True
    has_source: bool = True

    @property
    def goes_with(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class DocumentFormat(Format):
    _: KW_ONLY
    read: Callable[[Source, FileOptions], Document]
    pairing: Pairing = Pairing.BY_ID

    @property
    def goes_with(self) -> tuple[str, ...]:
        return ("mt", "ape") if self.has_source else ("src", "mt", "ape")

    def open(self, source: Source, options: FileOptions) -> Document:
        source.check_size()
        return self.read(source, options)


LINES = Format("lines")
"""Parallel text, which is several files."""
TSV = TableFormat(
    "tsv", ".tsv", read=tsv.read, write=tsv.write, passes_for=("csv", tsv.is_named_csv)
)
FORMATS: tuple[TableFormat | DocumentFormat, ...] = (
    TSV,
    TableFormat("csv", ".csv", read=delimited.read, write=delimited.write),
    TableFormat("xlsx", ".xlsx .xlsm", read=workbook.read, write=workbook.write, is_text=False),
    TableFormat(
        "jsonl", ".jsonl .ndjson", named_only=".json", read=json_lines.read, write=json_lines.write
    ),
    DocumentFormat(
        "xliff",
        ".xliff .xlf .xlf2 .sdlxliff .mqxliff .mxliff",
        named_only=".xml",
        read=xliff.read,
        has_source=True,
        passes_for=("tmx", xliff.is_one),
    ),
    DocumentFormat("tmx", ".tmx", read=tmx.read, has_source=True, passes_for=("xliff", tmx.is_one)),
    DocumentFormat("po", ".po", named_only=".pot", read=po.read, has_source=True),
    DocumentFormat("srt", ".srt", read=subtitles.read_srt, pairing=Pairing.BY_TIME),
    DocumentFormat("vtt", ".vtt", read=subtitles.read_vtt, pairing=Pairing.BY_TIME),
)
BY_NAME = {format.name: format for format in FORMATS}
TABLES = {format.name: format for format in FORMATS if isinstance(format, TableFormat)}

_IN_FOLDERS = {ending: format for format in FORMATS for ending in format.endings.split()}
_NAMED_ONLY = {ending: format for format in FORMATS for ending in format.named_only.split()}
_UNREAD = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "Save it as .xlsx or .csv"),
    **dict.fromkeys((".zip", ".gz", ".mqxlz", ".sdlppx", ".sdlrpx", ".xlz"), "Unpack it first"),
    **dict.fromkeys((".docx", ".doc", ".rtf", ".pdf"), "Export XLIFF from your CAT tool"),
    **dict.fromkeys((".ass", ".ssa", ".stl"), "Save it as .srt or .vtt"),
    ".sdltm": "Export it as TMX",
    ".mo": "Give its .po file",
}


def by_ending(name: str | PurePath | None) -> Format | None:
    """Give the format that a name stands for in a folder, or as an output."""
    return _IN_FOLDERS.get(PurePath(name or "").suffix.lower())


def named_format(source: Source, options: FileOptions, default: Format = TSV) -> Format:
    """Go by --format, or else by the ending."""
    if options.format:
        return BY_NAME[options.format]
    if remedy := _UNREAD.get(source.suffix):
        raise PepeError(f"{source.name}: {source.suffix} files are not read. {remedy}.")
    return by_ending(source.name) or _NAMED_ONLY.get(source.suffix, default)


def format_of(source: Source, options: FileOptions, default: Format = TSV) -> Format:
    """Go by the content too, where several formats come under one ending."""
    named = named_format(source, options, default)
    with suppress(PepeError):  # A bad file is reported when it is read.
        for format in FORMATS:
            other, is_one = format.passes_for or ("", None)
            if is_one and other == named.name and is_one(source, options):
                return format
    return named
