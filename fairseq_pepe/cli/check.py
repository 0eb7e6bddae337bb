"""Check translations against their sources, the glossary and your habits.

It reads a table's pe, or else its ape or mt, and any other file's translations.
The exit status is 1 if there is a finding.
"""

import argparse
import json
import logging
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict

from tqdm import tqdm

from fairseq_pepe.assist.checks.findings import KINDS, Finding
from fairseq_pepe.cli import common, inputs
from fairseq_pepe.editing.pipeline import Pipeline
from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats.options import LOCKED
from fairseq_pepe.formats.translations import read_translations
from fairseq_pepe.formats.units import Skipped, Unit
from fairseq_pepe.jobs.checking import FileChecker
from fairseq_pepe.text.wording import counted

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    inputs.add_inputs(parser, ("src", "mt", "pe"), (LOCKED,))
    common.add_project(parser)
    parser.add_argument(
        "--skip",
        action="extend",
        default=[],
        type=inputs.some_of(KINDS),
        metavar="KINDS",
        help=f"leave out these findings, with commas between: {', '.join(KINDS)}",
    )
    parser.add_argument("--json", action="store_true", help="print each finding as a line of JSON")
    inputs.add_subtitle_limits(parser, "A cue past one of these is a finding. 0 lifts one.")


def run(arguments: argparse.Namespace) -> int:
    files = inputs.open_inputs(arguments)
    bundles = files.bundles("pe" if files.paths or "pe" in files.beside else "mt")
    found = failures = 0
    with closing(Pipeline.load(arguments.model, network=False)) as editor:
        checker = FileChecker(editor, arguments.user, arguments.project, arguments.skip)
        for bundle in bundles:
            try:
                units = read_translations(bundle, files.options, skipped := Skipped())
                found += _report(bundle.main.name, checker.check(units), arguments.json)
            except PepeError as error:
                if len(bundles) == 1:
                    raise
                logger.error("pepe: %s", error)
                failures += 1
            for line in skipped.lines():
                logger.info("%s", line)
    if failures:
        raise PepeError(f"{counted(failures, 'file')} could not be checked. See the lines above.")
    return 1 if found else 0


def _report(name: str, checked: Iterable[tuple[Unit, list[Finding]]], as_json: bool) -> int:
    """Print each finding as it comes and then the file's summary. Return how many there were."""
    kinds, seen = Counter[str](), 0
    for unit, findings in tqdm(checked, unit="row", disable=None, leave=False):
        seen += 1
        kinds.update(finding.kind for finding in findings)
        for finding in findings:
            tqdm.write((_as_json if as_json else _as_line)(unit, finding), sys.stdout)
    sys.stdout.flush()
    summary = f"{counted(kinds.total(), 'finding')} in {counted(seen, 'segment')}"
    parts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    logger.info("%s: %s%s.", name, summary, f" ({parts})" if parts else "")
    return kinds.total()


def _as_line(unit: Unit, finding: Finding) -> str:
    return " ".join(f"{unit.place}: {finding.kind}: {finding.message}".splitlines())


def _as_json(unit: Unit, finding: Finding) -> str:
    facts = {"place": unit.place, **asdict(finding), "src": unit.src, "text": unit.text}
    return json.dumps(facts, ensure_ascii=False)
