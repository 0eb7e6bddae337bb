"""Atomic writes, and JSON files that carry a format version."""

import io
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO
from urllib.parse import quote

from fairseq_pepe.errors import PepeError

_STAGED = re.compile(r"(?P<partial>\.(?P<target>.+)\.[0-9a-f]{8}\.partial)(\.lock)?")


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a free path beside `target`, and remove whatever is left there afterwards.

    A lock beside it shows that it is in use. The system frees a killed process's lock, so the next
    writer of `target` knows what it may clear away.
    """
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(target)
    path = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # A disk with no locks can still be written.
            stack.enter_context(_holding(path, seconds=10))
        stack.callback(_remove, path)
        yield path


@contextmanager
def _holding(partial: Path, seconds: float) -> Iterator[None]:
    """Raises an OSError if another writer keeps it for that long."""
    from filelock import FileLock  # It is slow to import, and most runs write no file.

    lock = Path(f"{partial}.lock")
    with ExitStack() as after_release, FileLock(lock, seconds):
        after_release.callback(_remove, lock)
        yield


def _clear_abandoned(target: Path) -> None:
    with suppress(OSError):
        names = (name for name in os.listdir(target.parent) if ".partial" in name)  # noqa: PTH208
        for found in filter(None, map(_STAGED.fullmatch, names)):
            if found["target"] == target.name:
                partial = target.with_name(found["partial"])
                with suppress(OSError, NotImplementedError), _holding(partial, seconds=0):
                    _remove(partial)


def _remove(path: Path) -> None:
    """What cannot be removed now, the next writer tries again."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()


@contextmanager
def writing_bytes(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes `path`'s place if the block ends without an error."""
    if path.exists() and not path.is_file():
        # A pipe or a device must be written, not replaced.
        with path.open("wb") as file:
            yield file
        return
    with staged(path) as partial:
        with partial.open("wb") as file:
            yield file
            _flush_to_disk(file)
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path.resolve())


def _flush_to_disk(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # There, that leaves the data in the drive's cache.
        import fcntl

        with suppress(OSError):  # A network share has no such command.
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """The same, for UTF-8 text."""
    with writing_bytes(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        try:
            yield text
        finally:
            text.detach()


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_text(path, json.dumps(record, ensure_ascii=False, indent=1) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_text(encoding="utf-8")))


def check_format(record: dict[str, Any], version: int, place: str) -> dict[str, Any]:
    """Return the record without its format version, refusing one from a later release."""
    if record["format"] > version:
        raise PepeError(
            f"{place}: format {record['format']} is newer than this release reads ({version}). "
            "Upgrade fairseq-pepe."
        )
    return {key: value for key, value in record.items() if key != "format"}


@contextmanager
def reading(folder: Path, what: str, remedy: str) -> Iterator[None]:
    """Report a missing or malformed file in `folder` as damage to the folder."""
    try:
        yield
    except OSError as error:
        name = Path(error.filename or folder).name
        raise PepeError(
            f"{folder}: cannot read {what} ({name}: {error.strerror}). {remedy}"
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError, EOFError) as error:
        raise PepeError(f"{folder}: {what} is damaged ({error}). {remedy}") from error


def sqlite_address(path: Path) -> str:
    """Return a file's URI. `Path.as_uri` makes a network share's host an authority, which fails."""
    return "file:///" + quote(os.fsencode(path.resolve().as_posix()), ":/").removeprefix("/")


def is_free(folder: Path) -> bool:
    """Say whether it is absent, or holds nothing that was written to its end."""
    if not folder.is_dir():
        return not folder.exists()
    return all(_STAGED.fullmatch(path.name) for path in folder.iterdir())


def replace_folder(new: Path, target: Path) -> None:
    """Give the folder `new` the name `target`, and delete what had that name."""
    target = target.resolve()
    with staged(target) as old:
        try:
            if target.exists():
                target.rename(old)
            new.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
