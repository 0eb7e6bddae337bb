"""OmegaT's glossaries: a term, its translation and perhaps a comment, with tabs and no header."""

import logging
import re
from collections.abc import Iterator
from itertools import islice

from fairseq_pepe.formats.glossaries import table
from fairseq_pepe.formats.glossaries.entries import Entry
from fairseq_pepe.formats.options import FileOptions
from fairseq_pepe.formats.source import Source
from fairseq_pepe.formats.tables import tsv
from fairseq_pepe.formats.tables.headers import TOP_ROWS

logger = logging.getLogger(__name__)

_ENDINGS = (".txt", ".tab", ".utf8")
_GREETING = b"# Glossary in tab-separated format"
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?", re.IGNORECASE)


def is_one(source: Source, options: FileOptions) -> bool:
    if options.format or options.columns:
        return False
    if source.suffix not in _ENDINGS and _GREETING not in source.head(100):
        return False
    lines = tsv.read_lines(source, options.encoding)
    top = [cells for _, cells in islice(lines, TOP_ROWS)]
    if any(table.is_header(cells, options) for cells in top):
        return False
    first = next((cells for cells in top if not cells[0].startswith("#")), ["#"])
    is_titled = all(_LANGUAGE.fullmatch(cell.strip()) for cell in first[:2])
    return not is_titled and any(len(cells) > 1 or cells[0].startswith("#") for cells in top)


def read(source: Source, options: FileOptions) -> Iterator[Entry]:
    """OmegaT passes over a line that lacks a term or a translation."""
    partial = []
    for number, cells in tsv.read_lines(source, options.encoding):
        place, (src, translation, *_) = f"{source.name}, row {number}", [*cells, ""]
        if src.startswith("#") or not "".join(cells).strip():
            continue
        if src.strip() and translation.strip():
            yield Entry(place, src, translation, language=options.language)
        else:
            partial.append(place)
    if partial:
        logger.warning(
            "Skipped %d with no term or no translation, the first at %s.", len(partial), partial[0]
        )
