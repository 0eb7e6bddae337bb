"""Tab-separated text, in which a quote mark is an ordinary character."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import IO

from fairseq_pepe.formats.options import FileOptions
from fairseq_pepe.formats.patches import with_cells, write_records
from fairseq_pepe.formats.source import BOM, Source

_SEPARATORS_TO_SPACES = str.maketrans("\t\r\n", "   ")


def read_lines(source: Source, encoding: str | None = None) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each line that holds more than spaces."""
    for number, line in enumerate(source.lines(encoding, newline=None, noun="row"), start=1):
        if number == 1:
            line = line.removeprefix(BOM)
        if line.strip(" \n"):
            yield number, line.removesuffix("\n").split("\t")


def rewrite(
    source: Source,
    options: FileOptions,
    changes: Iterable[tuple[int, Mapping[int, str]]],
    output: IO[bytes],
) -> None:
    """Copy the file, and in the numbered lines set the cells at the given positions."""
    lines = enumerate(source.lines(options.encoding), start=1)
    records = ((n, line, line.removeprefix(BOM).rstrip("\r\n").split("\t")) for n, line in lines)
    apply = partial(with_cells, join=lambda cells: format_lines([cells]))
    write_records(source, source.codec(options.encoding), records, changes, apply, output)


def format_lines(lines: Iterable[Sequence[str]]) -> str:
    """Join cells into text. The format cannot hold a tab or a line break: each becomes a space."""
    return "".join(
        "\t".join(cell.translate(_SEPARATORS_TO_SPACES) for cell in cells) + "\n" for cells in lines
    )
