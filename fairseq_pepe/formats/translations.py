"""A file of any format, as the translations that it would deliver."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats import parallel, table
from fairseq_pepe.formats.editable import DocumentFile
from fairseq_pepe.formats.inputs import Bundle, require_files
from fairseq_pepe.formats.options import CONFIRMED, NOT_MT, FileOptions
from fairseq_pepe.formats.registry import DocumentFormat
from fairseq_pepe.formats.rows import Row
from fairseq_pepe.formats.units import Skipped, Unit


def read_translations(bundle: Bundle, options: FileOptions, skipped: Skipped) -> Iterator[Unit]:
    """Yield every unit that is not locked, the empty ones too. A row's is pe, or else ape or mt."""
    format = bundle.format(options)
    if format.is_table:
        options = replace(options, mt_stands_in=True)
        return _of_rows(table.read_table(bundle.main, ("src", "pe"), options, skipped))
    if not isinstance(format, DocumentFormat):
        require_files(bundle, ["src"])
        return _of_rows(parallel.read_parallel(bundle.files, options))
    if format.has_source and bundle.others:
        raise PepeError(f"{bundle.main.name}: it has its own source. Leave out the other files.")
    options = replace(options, fills=True, include=options.include | {CONFIRMED, NOT_MT})
    return DocumentFile({**bundle.others, "mt": bundle.main}, format, options).chosen(skipped)


def _of_rows(rows: Iterable[Row]) -> Iterator[Unit]:
    for row in rows:
        s, texts = row.segment(), map(row.text, ("pe", "ape", "mt"))
        yield Unit(
            place=row.place,
            src=s.src,
            text=next(filter(str.strip, texts), ""),
            user=s.user,
            project=s.project,
            languages=("", s.language),
            context=s.context,
            row=row,
        )
