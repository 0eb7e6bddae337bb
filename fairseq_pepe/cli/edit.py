"""Post-edit a table's MT, adding the column ape."""

import argparse
from pathlib import Path

from tqdm import tqdm

from fairseq_pepe.cli import common
from fairseq_pepe.editing.editor import PostEditor
from fairseq_pepe.formats.table import format_with_ape, read_rows

_ROWS_AT_ONCE = 512


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a folder from pepe train")
    common.add_files(parser, "src, mt and, optionally, user")
    common.add_output(parser)
    parser.add_argument("--no-network", action="store_true", help="do not use the network")
    parser.add_argument("--no-memory", action="store_true", help="use the network alone")


def run(arguments: argparse.Namespace) -> None:
    rows = list(read_rows(arguments.files, ("src", "mt")))
    segments = [row.segment(arguments.user) for row in rows]
    editor = PostEditor.load(arguments.model, network=not arguments.no_network)
    texts = []
    with tqdm(total=len(rows), unit="row", disable=None, leave=False) as progress:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = segments[start : start + _ROWS_AT_ONCE]
            texts += [
                result.text for result in editor.edit_many((s.src, s.mt, s.user) for s in block)
            ]
            progress.update(len(block))
    common.write_output(format_with_ape(rows, texts), arguments.output)
