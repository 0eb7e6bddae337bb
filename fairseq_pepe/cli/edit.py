"""Post-edit a table's MT, adding the column ape."""

import argparse
from collections.abc import Sequence
from contextlib import closing

from tqdm import tqdm

from fairseq_pepe.cli import common
from fairseq_pepe.editing.editor import PostEditor
from fairseq_pepe.editing.results import Example, Result
from fairseq_pepe.formats.table import format_with, read_rows
from fairseq_pepe.text.segments import Edit

_ROWS_AT_ONCE = 1024
_LONGEST_QUOTE = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    common.add_files(parser, "src, mt and, optionally, user and project")
    common.add_project(parser)
    common.add_output(parser)
    parser.add_argument(
        "--explain",
        action="store_true",
        help="add the column explanation: why each edit was made, or was not",
    )
    parser.add_argument("--no-network", action="store_true", help="use the memory alone")
    parser.add_argument("--no-memory", action="store_true", help="use the network alone")


def run(arguments: argparse.Namespace) -> None:
    rows = list(read_rows(arguments.files, ("src", "mt")))
    segments = [row.segment(arguments.user, arguments.project) for row in rows]
    editor = PostEditor.load(
        arguments.model, network=not arguments.no_network, memory=not arguments.no_memory
    )
    results: list[Result] = []
    with closing(editor), tqdm(total=len(rows), unit="row", disable=None, leave=False) as progress:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = [
                (s.src, s.mt, s.user, s.project) for s in segments[start : start + _ROWS_AT_ONCE]
            ]
            results += editor.edit_many(block, explain=arguments.explain)
            progress.update(len(block))
    added = {"ape": [result.text for result in results]}
    if arguments.explain:
        added["explanation"] = [_explain(s.mt, r) for s, r in zip(segments, results, strict=True)]
    common.write_output(format_with(rows, **added), arguments.output)


def _explain(mt: str, result: Result) -> str:
    made = [
        f"Made{_spell(mt, [change])} ({change.origin}, confidence {change.confidence:.2f})"
        f"{change.reason and ': '}{change.reason}.{_quote(change.examples)}"
        for change in result.edits
    ]
    declined = [
        f"Not made{_spell(mt, item.edits)} ({item.origin}{item.reason and ', '}{item.reason}): "
        f"{item.why}.{_quote(item.examples)}"
        for item in result.declined
    ]
    return " | ".join(made + declined)


def _spell(mt: str, edits: Sequence[Edit]) -> str:
    return " and".join(f" {e.start}:{e.end} «{mt[e.start : e.end]}» → «{e.text}»" for e in edits)


def _quote(examples: Sequence[Example]) -> str:
    def short(text: str) -> str:
        return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"

    quotes = "; ".join(f"«{short(e.mt)}» → «{short(e.pe)}»" for e in examples)
    return quotes and f" Past corrections: {quotes}"
