"""The arguments that name an instruction model."""

import argparse
from typing import TYPE_CHECKING

from fairseq_pepe.cli import ranges
from fairseq_pepe.editing.pipeline import open_instructor

if TYPE_CHECKING:
    from fairseq_pepe.proposers.instruction.instructor import Instructor


def add_instruct(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "instruction model",
        "It is sent each segment, a few of its user's own post-edits, and their terms. A key is "
        "read from PEPE_INSTRUCT_KEY.",
    )
    group.add_argument(
        "--instruct",
        nargs=2,
        metavar=("URL", "NAME"),
        help="also take proposals from this model, at an OpenAI-compatible address",
    )
    group.add_argument(
        "--instruct-timeout",
        type=ranges.positive(3600),
        default=30,
        metavar="SECONDS",
        help="for one call, with its retries (default: %(default)g)",
    )


def instructor(arguments: argparse.Namespace) -> "Instructor | None":
    return open_instructor(arguments.instruct, arguments.instruct_timeout)
