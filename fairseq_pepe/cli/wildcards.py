"""`*` and `?` in lists of files, which Windows's shells leave to the program."""

import argparse
import glob
import os
import re
from pathlib import Path

from fairseq_pepe.errors import PepeError

_OFFICE_LOCK = "~$"
"""How the hidden file starts that Word or Excel keeps beside an open one."""


def expand(arguments: argparse.Namespace) -> None:
    for name, value in vars(arguments).items():
        if isinstance(value, list) and all(isinstance(item, Path) for item in value):
            setattr(arguments, name, [found for path in value for found in _matches(path)])


def _matches(path: Path) -> list[Path]:
    rest = str(path).removeprefix(path.anchor)  # A long path's anchor has a ? of its own.
    if not re.search(r"[*?]", rest) or os.path.lexists(path):
        return [path]
    pattern = glob.escape(path.anchor) + rest.replace("[", "[[]")  # Brackets are common in names.
    found = map(Path, sorted(glob.glob(pattern)))  # noqa: PTH207 - Path.glob takes hidden files.
    matches = [match for match in found if not match.name.startswith(_OFFICE_LOCK)]
    if not matches and os.name == "nt":  # Elsewhere it can be the name of a new model.
        raise PepeError(f"{path}: no file has such a name. Check the folder and the ending.")
    return matches or [path]
