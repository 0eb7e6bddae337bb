"""Train a model on a table of post-edits."""

import argparse
from pathlib import Path

from fairseq_pepe.cli import common
from fairseq_pepe.training.stages import DEFAULT_BACKBONE, LEARNING_RATES, Options
from fairseq_pepe.training.train import train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Flags after -- go to fairseq-train. Ctrl-C stops early and keeps the best checkpoint."
    )
    common.add_files(parser, "src, mt, pe and, optionally, user and split")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MODEL", help="the model folder"
    )
    parser.add_argument(
        "--minutes",
        type=minutes,
        default=20,
        metavar="N",
        help="time to take (default: %(default)s)",
    )
    parser.add_argument(
        "--arch", choices=list(LEARNING_RATES), default="pepe", help="default: %(default)s"
    )
    parser.add_argument(
        "--backbone",
        default=DEFAULT_BACKBONE,
        metavar="B",
        help="a Hugging Face model or folder (default: %(default)s)",
    )
    common.add_seed(parser)


def minutes(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError("give a number above 0")
    return float(text)


def run(arguments: argparse.Namespace) -> None:
    options = Options(
        minutes=arguments.minutes,
        arch=arguments.arch,
        backbone=arguments.backbone,
        seed=arguments.seed,
        user=arguments.user,
        fairseq_flags=arguments.fairseq_flags,
    )
    print(train(arguments.files, arguments.output, options))
    print(f"The model is in {arguments.output}.")
