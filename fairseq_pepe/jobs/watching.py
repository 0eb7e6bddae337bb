"""A folder whose CAT files teach one user, each time that they are saved.

It is looked at in turns, which works on network shares too. A file is read once it has stood
unchanged from one look to the next.
"""

import logging
import os
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from fairseq_pepe.editing.folder import ModelFolder
from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats import registry
from fairseq_pepe.formats.inputs import Inputs
from fairseq_pepe.formats.options import FileOptions
from fairseq_pepe.formats.source import Source
from fairseq_pepe.jobs.corrections import Record, amounts, corrections_of, usable_rows
from fairseq_pepe.memory import drafts, handouts, learning, watched
from fairseq_pepe.memory.store import Store
from fairseq_pepe.text.wording import counted

logger = logging.getLogger(__name__)

_MOST_BYTES, _MOST_NOTES = 200 * 10**6, 20
_Stamp = tuple[int, int, int]


class WatchedFolder:
    def __init__(self, path: Path, user: str, project: str) -> None:
        if not path.is_dir():
            raise PepeError(f"{path}: there is no such folder to watch. Make it first.")
        self.path, self.user, self.project = path, user.strip(), project.strip()
        self.notes: deque[str] = deque(maxlen=_MOST_NOTES)
        """What happened to the latest files, the oldest first."""
        self._seen: dict[Path, _Stamp] = {}
        self._done: dict[Path, _Stamp] = {}
        self._told: dict[Path, str] = {}

    def look(self, model: Path, languages: tuple[str, str] | None) -> None:
        """Learn from the files that have changed and come to rest, in the order of their saving.

        Raises PepeError if the model fails. That file is then tried again at the next look.
        """
        before, self._seen = self._seen, dict(self._files())
        options = FileOptions(languages=languages, ignore_names=True)
        for path, stamp in sorted(self._seen.items(), key=lambda item: item[1]):
            if stamp != before.get(path) or stamp == self._done.get(path):
                continue
            if stamp[1] > _MOST_BYTES:
                self._note(path, f"it has over {_MOST_BYTES // 10**6} MB. Use pepe learn.")
            elif (data := self._content(path, stamp)) is None:
                continue
            else:
                with closing(ModelFolder.open(model, check_network=False).open_memory()) as store:
                    self._note(path, self._learn(store, _Saved(path, data, options)))
            self._done[path] = stamp

    def _files(self) -> Iterator[tuple[Path, _Stamp]]:
        for folder, folders, names in os.walk(self.path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in names:
                # Office keeps a lock file beside each open one.
                if not name.startswith((".", "~$")) and _is_cat_file(name):
                    with suppress(OSError):
                        if (path := Path(folder, name)).is_file():
                            yield path, _stamp(path)

    def _content(self, path: Path, stamp: _Stamp) -> bytes | None:
        """Read it at one go: on Windows, a file that is open here could not be saved."""
        try:
            data = path.read_bytes()
            return data if _stamp(path) == stamp else None
        except OSError as error:
            if self._told.get(path) != (message := f"{error.strerror}. It will be tried again."):
                self._note(path, message)
            return None

    def _learn(self, store: Store, file: "_Saved") -> str:
        try:
            with store.reading() as db:
                found = list(self._new_drafts(Record(db, self.user, self.project), file))
        except PepeError as error:
            return f"nothing is learned until it is saved again. {error}"
        drafts.record_drafts(store, found)
        try:
            with store.reading() as db:
                record = Record(db, self.user, self.project)
                rows = record.rows(file, ("src", "mt", "pe"), takes_matches=True)
                usable = usable_rows(rows, takes_blank_mt=False)
                every = corrections_of(usable, self.user, self.project, skip_slipped=True)
                new = [item for item in every if not watched.has_taught(db, item.triplet)]
        except PepeError as error:
            kept = f"kept the MT of {counted(len(found), 'segment')}, and " if found else ""
            return f"{kept}learned nothing. {str(error).removeprefix(f'{file.name}: ')}"
        learned = learning.learn(store, new, file.name)
        watched.note_file(store, str(file.paths[0].resolve()), [item.triplet for item in every])
        if learned.number is None:
            return "nothing new."
        return f"learned {amounts(learned)}, as import {learned.number}."

    def _new_drafts(self, record: Record, file: "_Saved") -> Iterator[drafts.Draft]:
        """Find the untouched MT, which the tool will overwrite with its post-edit."""
        format = registry.format_of(file.saved, file.options)
        assert isinstance(format, registry.DocumentFormat)
        for unit in format.open(file.saved, file.options).units:
            is_lost_later = unit.is_mt and not unit.is_confirmed and unit.mt is None
            if (
                is_lost_later
                and unit.text.strip()
                and not drafts.find_draft(record.db, unit.key, self.user, None)
            ):
                given = handouts.find_handout(record.db, unit.segment(self.user, self.project))
                mt = given[0] if given and given[1] == unit.text else unit.text
                yield drafts.Draft(unit.key, self.user, mt, unit.text, is_mt=True)

    def _note(self, path: Path, message: str) -> None:
        self._told[path] = message
        self.notes.append(line := f"{path}: {message}")
        logger.info("%s", line)


class _Saved(Inputs):
    """A file as it was when it was read."""

    def __init__(self, path: Path, data: bytes, options: FileOptions) -> None:
        super().__init__([path], options)
        self.saved = Source(str(path), data, _MOST_BYTES)

    def source(self, path: Path) -> Source:
        return self.saved


def _is_cat_file(name: str) -> bool:
    format = registry.by_ending(name)
    if Path(name).suffix.lower() in registry.PACKAGE.named_only.split():
        return True
    return isinstance(format, registry.DocumentFormat) and format.has_source


def _stamp(path: Path) -> _Stamp:
    status = path.stat()
    return status.st_mtime_ns, status.st_size, status.st_ino
