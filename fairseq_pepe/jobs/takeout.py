"""All that a user has taught, as a zip of files that PePe and other tools read."""

import zipfile
from collections.abc import Sequence
from operator import attrgetter
from typing import IO

from fairseq_pepe.formats.documents.tmx_export import write_tmx
from fairseq_pepe.formats.rows import CONTEXT, LANGUAGE
from fairseq_pepe.formats.table import write_table
from fairseq_pepe.text.segments import Term, Triplet

_COLUMNS = {name: name for name in ("user", "project", "src", "mt", "pe")}
_COLUMNS |= {LANGUAGE: "language", CONTEXT: "context"}


def write_takeout(
    rows: Sequence[Triplet],
    terms: Sequence[Term],
    languages: tuple[str, str] | None,
    output: IO[bytes],
) -> None:
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("post-edits.jsonl", "w") as file:
            write_table(file, "jsonl", [*_COLUMNS], map(attrgetter(*_COLUMNS.values()), rows))
        if sourced := [row for row in rows if row.src.strip()]:
            with archive.open("translations.tmx", "w") as file:
                write_tmx(sourced, languages, file)
        if terms:
            with archive.open("terms.xlsx", "w") as file:
                header = "project", "src", "pe", "forbidden", LANGUAGE
                lines = ((t.project, t.src, t.pe, "|".join(t.mt), t.language) for t in terms)
                write_table(file, "xlsx", header, lines)
