"""A table of terms."""

from collections.abc import Iterator, Sequence

from fairseq_pepe.errors import UnclearFileError
from fairseq_pepe.formats.glossaries.entries import Entry, Standing, forbids, is_yes_or_no, standing
from fairseq_pepe.formats.options import FileOptions
from fairseq_pepe.formats.rows import Row, column_name
from fairseq_pepe.formats.source import Source
from fairseq_pepe.formats.table import read_table
from fairseq_pepe.formats.tables.headers import likeness

_NAMES = {
    "src": ("src", "source", "term", "source term"),
    "pe": ("pe", "target", "translation", "target term"),
}


def is_header(cells: Sequence[str], options: FileOptions) -> bool:
    names = set(map(column_name, cells))
    is_named = all(names.intersection(_names(column, options)) for column in _NAMES)
    return is_named or likeness(cells, options.columns) > 1


def read(source: Source, options: FileOptions) -> Iterator[Entry]:
    for row in read_table(source, (), options):
        if not "".join(row.cells).strip():
            continue
        src, pe = (_cell(row, column, options) for column in _NAMES)
        # What is said of the source term does not bind its translation.
        notes = [
            (name, cell)
            for name, cell in zip(map(column_name, row.header), row.cells, strict=True)
            if not name.startswith(("source", "src"))
        ]
        lists = [cell for name, cell in notes if forbids(name) and not is_yes_or_no(name, cell)]
        status = max((standing(*note) for note in notes), default=Standing.ADMITTED)
        wrong, s = [form for cell in lists for form in _forms(cell)], row.segment()
        entry = Entry(
            row.place, src, pe, status, s.language, s.user, s.project, _forms(row.text("mt"))
        )
        if pe.strip() or not wrong:
            yield entry
        for form in wrong:
            yield entry._replace(translation=form, standing=Standing.FORBIDDEN)


def _forms(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, cell.split("|"))))


def _names(column: str, options: FileOptions) -> tuple[str, ...]:
    """The languages of --languages may head the columns."""
    codes = dict(zip(_NAMES, options.languages or (), strict=False))
    return (*_NAMES[column], *([codes[column].lower()] if column in codes else []))


def _cell(row: Row, column: str, options: FileOptions) -> str:
    found = [name for name in _names(column, options) if row.get(name) is not None]
    if len(found) != 1:
        raise UnclearFileError(
            f"{row.place}: give one column for the source term, src, and one for its translation, "
            "pe. Add a header that names them, or name them with --src-column and --pe-column.",
            column,
            row.heading.cells if row.heading else row.header,
        )
    return row.text(found[0])
