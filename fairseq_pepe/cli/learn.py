"""Store post-edits in the memory, for the next request on."""

import argparse
import logging

from tqdm import tqdm

from fairseq_pepe.cli import common
from fairseq_pepe.cli.common import counted
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.memory import learning
from fairseq_pepe.memory.drawing import draw_lessons

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "MODEL is created, with no network, if it is absent."
    common.add_model(parser)
    common.add_files(parser, "src, mt, pe and, optionally, user, project and ape")
    common.add_project(parser)


def run(arguments: argparse.Namespace) -> None:
    corrections, places, blank, tests = [], [], [], 0
    for row in read_rows(arguments.files, ("src", "mt", "pe")):
        triplet = row.triplet(arguments.user, arguments.project)
        if row.split() == "test":
            tests += 1
        elif triplet.teaches:
            corrections.append(learning.Correction(triplet, row.text("ape")))
            places.append(row.place)
        else:
            blank.append(row.place)
    learning.require_aligned([correction.triplet for correction in corrections], places)
    if blank:
        logger.warning(
            "Skipped rows with a blank mt or pe: %d, the first at %s.", len(blank), blank[0]
        )
    if tests:
        logger.info("Skipped %s.", counted(tests, "test row"))
    with common.open_memory(arguments.model, create=True) as store:
        learned = learning.learn(
            store,
            corrections,
            ", ".join(map(str, arguments.files)),
            lambda rows: tqdm(
                draw_lessons(rows), total=len(rows), unit="row", disable=None, leave=False
            ),
        )
    if not learned.new:
        print(f"Nothing new in {counted(len(corrections), 'row')}.")
        return
    print(f"Learned {counted(learned.new, 'post-edit')}, as import {learned.number}.")
    notes = {
        "Known already, or repeated": len(corrections) - learned.new,
        "In place of an earlier post-edit": learned.replaced,
        "Too long or too unlike their mt to teach a rule": learned.ruleless,
    }
    for note, count in notes.items():
        if count:
            print(f"{note}: {count:,}.")
