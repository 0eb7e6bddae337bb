"""What the importers share: finding a release's files, and writing them as one table."""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats.parallel import read_parallel
from fairseq_pepe.formats.source import Source
from fairseq_pepe.formats.table import Row, write_rows

TRIPLET = {"src": "src", "mt": "mt", "pe": "pe"}
"""Each column, and the ending of its file's name."""
SPLIT_NAMES = {"train": "train", "valid": "dev", "test": "test"}
"""Each split, and the word for it in a file's name."""

_PAIR = re.compile(r"(?<![a-z])(?=(en[-_][a-z]{2}|[a-z]{2}[-_]en)(?![a-z]))")


class NotTheCorpusError(PepeError):
    """The folder lacks a file of the release."""


@dataclass(frozen=True)
class Part:
    """Parallel files, by column."""

    split: str | None
    files: Mapping[str, Path]


@dataclass(frozen=True)
class File:
    path: Path
    label: str
    """The path in lower case, from the release's own folder down."""
    stem: str
    ending: str

    def is_in(self, split_name: str) -> bool:
        return split_name in re.split(r"[._-]", self.stem)


def find_files(folder: Path, pair: str, endings: Iterable[str]) -> list[File]:
    """List files at any depth that have one of the endings and name no other language pair.

    A language may follow the ending, as in WMT's train.tok.src.en.
    """
    name = re.compile(rf"([^.].*)\.({'|'.join(endings)})(?:\.(?:{pair.replace('-', '|')}))?")
    files = []
    for path in sorted(folder.rglob("*")):
        label = (folder.resolve().name / path.relative_to(folder)).as_posix().lower()
        pairs = {found.replace("_", "-") for found in _PAIR.findall(label)} or {pair}
        if (match := name.fullmatch(path.name.lower())) and pair in pairs and path.is_file():
            files.append(File(path, label, match[1], match[2]))
    return files


def one_part(files: Sequence[File], split: str | None, name: str, ends: Mapping[str, str]) -> Part:
    """Take the one file of each column. `name` is what a missing file would be called."""
    chosen = {}
    for column, ending in ends.items():
        paths = [file.path for file in files if file.ending == ending]
        if not paths:
            raise NotTheCorpusError(f"it has no {name}.{ending}")
        if len(paths) > 1:
            raise PepeError(
                f"{paths[0]} and {paths[1]} are both {name}.{ending}. "
                "Give a folder that holds one release."
            )
        chosen[column] = paths[0]
    return Part(split, chosen)


def split_parts(
    files: Sequence[File],
    *,
    optional: Sequence[str] = (),
    names: Mapping[str, str] = SPLIT_NAMES,
    endings: Mapping[str, str] = TRIPLET,
) -> list[Part]:
    parts = []
    for split, name in names.items():
        own = [file for file in files if file.is_in(name)]
        if own or split not in optional:
            parts.append(one_part(own, split, name, endings))
    return parts


def unsplit_parts(files: Sequence[File]) -> list[Part]:
    """Take each set of triplet files that share a folder and a stem."""
    sets = defaultdict(list)
    for file in files:
        sets[file.path.parent, file.stem].append(file)
    if not sets:
        raise NotTheCorpusError("it has no files that end in .src, .mt and .pe")
    return [one_part(own, None, stem, TRIPLET) for (_, stem), own in sets.items()]


def main(corpus: str, address: str, find_parts: Callable[[Path, str], list[Part]]) -> int:
    parser = argparse.ArgumentParser(
        description=f"Turn {corpus}, from {address}, into a table.", allow_abbrev=False
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the unpacked release")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the TSV to write"
    )
    parser.add_argument("--pair", type=_pair, default="en-de", help="default: %(default)s")
    arguments = parser.parse_args()
    folder, pair, output = arguments.folder, arguments.pair, arguments.output
    try:
        if not folder.is_dir():
            raise NotTheCorpusError("there is no such folder")
        parts = find_parts(folder, pair)
        columns = [*parts[0].files, *(["split"] if parts[0].split else [])]
        rows = tqdm(_rows(parts), unit="row", disable=None, leave=False)
        print(f"{output}: {write_rows(output, columns, rows):,} rows.")
        return 0
    except NotTheCorpusError as error:
        fault = f"{folder}: not {corpus} {pair}, as {error}. Get it from {address} and unpack it."
    except PepeError as error:
        fault = str(error)
    except OSError as error:
        fault = f"{output}: {error.strerror}. Check the path, its permissions and the free space."
    print(f"{parser.prog}: {fault}", file=sys.stderr)
    return 2


def _rows(parts: Iterable[Part]) -> Iterator[Row]:
    for part in parts:
        for row in read_parallel({column: Source.at(path) for column, path in part.files.items()}):
            yield row.with_cell("split", part.split) if part.split else row


def _pair(text: str) -> str:
    if not re.fullmatch(r"[a-z]{2}-[a-z]{2}", text.lower()):
        raise argparse.ArgumentTypeError("give two language codes, such as en-de")
    return text.lower()
