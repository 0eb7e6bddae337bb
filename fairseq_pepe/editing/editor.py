"""The one place where a segment is post-edited."""

import os
import warnings
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from fairseq_pepe.editing.decision import Check, decide
from fairseq_pepe.editing.folder import ModelFolder
from fairseq_pepe.editing.gate import gated
from fairseq_pepe.editing.network import NetworkProposer
from fairseq_pepe.editing.results import Result, report
from fairseq_pepe.editing.users import did_you_mean, known_users
from fairseq_pepe.errors import PepeError, UnknownUserWarning
from fairseq_pepe.memory import learning, offers, people
from fairseq_pepe.memory.memory import Advice, Memory
from fairseq_pepe.memory.store import Store
from fairseq_pepe.text.segments import (
    DEFAULT_USER,
    MAX_CHARACTERS,
    NO_PROJECT,
    Proposal,
    Segment,
    Triplet,
)

_Request = tuple[str, str, str | None] | tuple[str, str, str | None, str | None]


class PostEditor:
    """Makes a user's corrections on new MT. Get one from `PostEditor.load`."""

    def __init__(
        self, _folder: ModelFolder, _store: Store, _use_network: bool, _use_memory: bool
    ) -> None:
        self._gate, self._memory_first = _folder.gate, _folder.memory_first
        self._memory, self._use_memory = Memory(_store), _use_memory
        checkpoint = _folder.checkpoint if _use_network and self._gate.is_ever_open else None
        self._network = NetworkProposer(checkpoint) if checkpoint else None

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        network: bool = True,
        memory: bool = True,
        create: bool = False,
    ) -> Self:
        """Open a model folder. Raises PepeError if it is damaged, or absent without `create`."""
        folder = ModelFolder.open(Path(path), create=create, check_network=network)
        with ExitStack() as on_failure:
            store = on_failure.enter_context(closing(Store(folder.memory)))
            editor = cls(folder, store, network, memory)
            on_failure.pop_all()
        return editor

    def close(self) -> None:
        """Let go of the folder's files. Nothing is lost without this."""
        self._memory.store.close()

    @property
    def users(self) -> tuple[str, ...]:
        """The users whose post-edits the model has learned. The default user is ""."""
        with self._memory.store.reading() as db:
            return known_users(self._gate, db)

    def edit(
        self,
        src: str,
        mt: str,
        *,
        user: str | None = None,
        project: str | None = None,
        explain: bool = False,
    ) -> Result:
        """Post-edit one segment. Text that is not edited comes back exactly as it was."""
        return self._edit([_segment(src, mt, user, project)], explain)[0]

    def edit_many(self, segments: Iterable[_Request], *, explain: bool = False) -> list[Result]:
        """Post-edit each (src, mt, user) or (src, mt, user, project). Faster than one by one."""
        return self._edit([_segment(*segment) for segment in segments], explain)

    def learn(
        self,
        src: str,
        mt: str,
        pe: str,
        *,
        user: str | None = None,
        project: str | None = None,
        ape: str | None = None,
    ) -> bool:
        """Store a post-edit, for the next request on. Return False if it was not new.

        `ape` is what the user was offered, if not by this model folder's `edit`.
        """
        segment = _segment(src, mt, user, project)
        _check_texts(src=src, mt=mt, pe=pe, ape=ape or "")
        return self._learn(Triplet(segment.user, src, mt, pe, project=segment.project), ape)

    # The package's own callers use the methods below, since a Segment also knows its language.

    def _learn(self, triplet: Triplet, ape: str | None) -> bool:
        if not triplet.teaches:
            warnings.warn("Skipped a post-edit whose mt or pe is blank.", stacklevel=3)
            return False
        return bool(learning.learn(self._memory.store, [learning.Correction(triplet, ape)]).new)

    def _edit(self, segments: list[Segment], explain: bool) -> list[Result]:
        for segment in segments:
            _check_texts(src=segment.src, mt=segment.mt)
        results = self._propose(segments, explain)
        self._offer(segments, results)
        return results

    def _propose(
        self, segments: list[Segment], explain: bool, check: Check | None = None
    ) -> list[Result]:
        self._warn_of_unknown({segment.user for segment in segments})
        distinct = list(dict.fromkeys(segments))
        advice = [Advice() for _ in distinct]
        if self._use_memory:
            advice = self._memory.advise(distinct, explain=explain)
        network = self._ask_network(
            [s for s, a in zip(distinct, advice, strict=True) if not a.recalled]
        )
        results = {
            segment: report(
                decide(segment, item, network.get(segment, []), self._memory_first, check),
                self._memory.examples if explain else None,
            )
            for segment, item in zip(distinct, advice, strict=True)
        }
        return [results[segment] for segment in segments]

    def _offer(self, segments: list[Segment], results: list[Result]) -> None:
        if self._use_memory:
            offered = {s: r.text for s, r in zip(segments, results, strict=True)}
            offers.record_offers(self._memory.store, offered)

    def _ask_network(self, segments: list[Segment]) -> dict[Segment, list[Proposal]]:
        if self._network is None:
            return {}
        voices = {segment: self._gate.voice(segment) for segment in segments}
        asked = [s for s in segments if self._gate.threshold(voices[s]) is not None]
        found = {}
        for segment, proposals in zip(
            asked, self._network.propose(asked, [voices[s] for s in asked]), strict=True
        ):
            found[segment] = gated(proposals, self._gate.threshold(voices[segment]))
            if self._use_memory and proposals:
                found[segment] = self._memory.without_undone(segment, found[segment])
        return found

    def _warn_of_unknown(self, users: set[str]) -> None:
        with self._memory.store.reading() as db:
            unknown = [u for u in sorted(users - {DEFAULT_USER}) if not people.is_known(db, u)]
        known = self.users if unknown else ()
        for user in (user for user in unknown if user not in known):
            message = f'The user "{user}" is unknown to this model, and gets the shared behaviour.'
            warnings.warn(message + did_you_mean(user, known), UnknownUserWarning, stacklevel=5)


def _segment(src: str, mt: str, user: str | None, project: str | None = None) -> Segment:
    user = DEFAULT_USER if user is None else user
    project = NO_PROJECT if project is None else project
    _check_texts(user=user, project=project)
    return Segment(user.strip(), src, mt, project=project.strip())


def _check_texts(**texts: str) -> None:
    for name, text in texts.items():
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a string, not {type(text).__name__}")
        if len(text) > MAX_CHARACTERS:
            raise PepeError(
                f"{name} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Split it into several segments."
            )
