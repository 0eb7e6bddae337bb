"""Tab-separated text, in which a quote mark is an ordinary character."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fairseq_pepe.errors import PepeError

_SEPARATORS_TO_SPACES = str.maketrans("\t\r\n", "   ")


def read_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each line that holds more than spaces."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, start=1):
                if line.strip(" \n"):
                    yield number, line.removesuffix("\n").split("\t")
    except UnicodeDecodeError as error:
        raise PepeError(f"{path}: not UTF-8 text. Save it as tab-separated UTF-8.") from error
    except OSError as error:
        raise PepeError(f"{path}: {error.strerror}. Name a tab-separated file.") from error


def format_lines(lines: Iterable[Sequence[str]]) -> str:
    """Join cells into text. The format cannot hold a tab or a line break: each becomes a space."""
    return "".join(
        "\t".join(cell.translate(_SEPARATORS_TO_SPACES) for cell in cells) + "\n" for cells in lines
    )
