"""The command `pepe`."""

import argparse
import functools
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from fairseq_pepe.cli import demo, edit, glossary, learn, prepare, restore, score, train, users
from fairseq_pepe.errors import PepeError, UnknownUserWarning

_COMMANDS = {
    "demo": demo,
    "train": train,
    "learn": learn,
    "edit": edit,
    "score": score,
    "users": users,
    "glossary": glossary,
    "prepare": prepare,
    "restore": restore,
}
logger = logging.getLogger("fairseq_pepe")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parse(list(sys.argv[1:] if argv is None else argv))
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    handler = logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    # Unwinding stops the child process and removes partial output.
    terminate = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", UnknownUserWarning)
            warn_once = functools.cache(lambda text: logger.warning("Warning: %s", text))
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
            _COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
    except PepeError as error:
        logger.error("pepe: %s", error)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = getattr(arguments, "output", None) or error.filename or "output"
        logger.error(
            "pepe: %s: %s. Check the path, its permissions and the free space.",
            place,
            error.strerror,
        )
        return 2
    except KeyboardInterrupt:
        logger.error("pepe: interrupted. Nothing was written.")
        return 130
    finally:
        signal.signal(signal.SIGTERM, terminate)
        logger.removeHandler(handler)
        logger.propagate = True
    return 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="pepe",
        description="Learn each person's corrections of machine translation, and make them first.",
    )
    parser.add_argument("--version", action="version", version=version("fairseq-pepe"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        # A prefix that is unique today would break when a later release adds a flag.
        module.add_arguments(
            commands.add_parser(
                name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
            )
        )
    cut = argv.index("--") if argv[:1] == ["train"] and "--" in argv else len(argv)
    return parser.parse_args(argv[:cut], argparse.Namespace(fairseq_flags=argv[cut + 1 :]))
