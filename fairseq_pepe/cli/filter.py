"""Clean and split a corpus as one of the papers does, and count what each filter dropped."""

import argparse
from pathlib import Path

from fairseq_pepe.cli import common, ranges
from fairseq_pepe.corpus.filters.pipeline import Pool, filter_tables
from fairseq_pepe.corpus.filters.presets import PAPER_LEAST_ROWS, PRESETS
from fairseq_pepe.corpus.filters.rules import Languages
from fairseq_pepe.text.languages import language_tag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a table with the columns src, mt, pe and, optionally, user and split",
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the table to write"
    )
    parser.add_argument(
        "--preset",
        required=True,
        choices=PRESETS,
        help="; ".join(f"{name}: {', '.join(preset.steps)}" for name, preset in PRESETS.items()),
    )
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        metavar="NAME",
        help="leave out one of the preset's filters; may be repeated",
    )
    for side, columns in (("source", "src"), ("target", "mt and pe")):
        parser.add_argument(
            f"--{side}-language",
            type=_language,
            default="",
            metavar="L",
            help=f"the code of the language of {columns}",
        )
    parser.add_argument(
        "--pooled",
        type=Path,
        metavar="FILE",
        help="move users with too few rows here, without their names",
    )
    parser.add_argument(
        "--least-rows",
        type=ranges.count,
        default=PAPER_LEAST_ROWS,
        metavar="N",
        help="the rows that keep a user out of --pooled (default: %(default)s)",
    )
    common.add_seed(parser)


def run(arguments: argparse.Namespace) -> None:
    report = filter_tables(
        arguments.files,
        arguments.output,
        PRESETS[arguments.preset].without(arguments.skip),
        languages=Languages(arguments.source_language, arguments.target_language),
        pool=Pool(arguments.pooled, arguments.least_rows) if arguments.pooled else None,
        seed=arguments.seed,
    )
    print(f"{'filter':<14}{'dropped':>12}{'changed':>12}{'left':>12}")
    for name, count in report.steps.items():
        print(f"{name:<14}{count.dropped:>12,}{count.changed:>12,}{count.left:>12,}")
    for path, sizes in report.written.items():
        print(f"{path}: {', '.join(f'{size:,} {split}' for split, size in sizes.items())} rows.")


def _language(code: str) -> str:
    return language_tag(code).partition("-")[0]
