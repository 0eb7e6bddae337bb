"""fairseq's commands inside the test's own process, which saves their seconds of start-up."""

import contextlib
import io
import logging
import sys
import warnings
from importlib import import_module
from unittest.mock import patch

from fairseq import checkpoint_utils
from fairseq.logging import metrics
from support import TRAINING

import fairseq_pepe.tasks  # noqa: F401


def fairseq_here(command, data, *flags):
    """Return what the command printed, without its log."""
    words = [data, "--task", "personal_ape", "--num-workers", 0, "--cpu"]
    words += [*(TRAINING if command == "train" else []), *flags]
    root, printed = logging.getLogger(), io.StringIO()
    metrics.reset()
    vars(checkpoint_utils.save_checkpoint).pop("best", None)
    with (
        patch.object(sys, "argv", [command, *map(str, words)]),
        patch.object(root, "handlers", [logging.NullHandler()]),
        contextlib.redirect_stdout(printed),
        warnings.catch_warnings(action="ignore"),
    ):
        import_module(f"fairseq_cli.{command}").cli_main()
    return printed.getvalue()
