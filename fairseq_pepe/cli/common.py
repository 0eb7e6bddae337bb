"""Arguments and output that several commands share."""

import argparse
import sys
from pathlib import Path

from fairseq_pepe import storage
from fairseq_pepe.text.segments import DEFAULT_USER


def add_files(parser: argparse.ArgumentParser, columns: str) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help=f"a TSV with the columns {columns}"
    )
    parser.add_argument(
        "--user", default=DEFAULT_USER, metavar="ID", help="the user of rows that name none"
    )


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="write here, not to standard output"
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=count, default=1, metavar="N", help="default: %(default)s")


def count(text: str) -> int:
    if not 0 <= int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"give a whole number from 0 to {2**31 - 1}")
    return int(text)


def write_output(text: str, path: Path | None) -> None:
    if path is None:
        sys.stdout.write(text)
    else:
        storage.write_text(path, text)
