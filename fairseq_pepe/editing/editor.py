"""The one place where a segment is post-edited."""

import difflib
import math
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from fairseq_pepe.editing.folder import ModelFolder
from fairseq_pepe.editing.guards import guarded
from fairseq_pepe.editing.network import NetworkProposer
from fairseq_pepe.errors import PepeError, UnknownUserWarning
from fairseq_pepe.text.diffs import splice
from fairseq_pepe.text.segments import DEFAULT_USER, MAX_CHARACTERS, Edit, Proposal, Segment


@dataclass(frozen=True)
class Change(Edit):
    """`mt[start:end]` became `text`.

    `origin` names the proposer. `confidence`, from 0 to 1, is how much it preferred the edited
    text to mt: 0.5 is no preference.
    """

    origin: str
    confidence: float


@dataclass(frozen=True)
class Result:
    """The post-edited text, and the changes that made it of mt, in order."""

    text: str
    edits: tuple[Change, ...]


class PostEditor:
    """Makes a user's corrections on new MT. Get one from `PostEditor.load`."""

    def __init__(self, _folder: ModelFolder, _use_network: bool) -> None:
        self._gate = _folder.gate
        thresholds = [self._gate.shared, *self._gate.users.values()]
        needed = _use_network and any(threshold is not None for threshold in thresholds)
        self._network = NetworkProposer(_folder.checkpoint) if needed else None

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, network: bool = True) -> Self:
        """Open a folder that `pepe train` wrote. Raises PepeError if it is missing or damaged."""
        return cls(ModelFolder.open(Path(path)), network)

    @cached_property
    def users(self) -> tuple[str, ...]:
        """The users whose post-edits the model has learned. The default user is ""."""
        return tuple(self._gate.users)

    def edit(self, src: str, mt: str, *, user: str | None = None) -> Result:
        """Post-edit one segment. Text that is not edited comes back exactly as it was."""
        return self._edit([_segment(src, mt, user)])[0]

    def edit_many(self, segments: Iterable[tuple[str, str, str | None]]) -> list[Result]:
        """Post-edit each (src, mt, user), in order. Several times faster than one by one."""
        return self._edit([_segment(*segment) for segment in segments])

    def _edit(self, segments: list[Segment]) -> list[Result]:
        for user in sorted({segment.user for segment in segments} - {DEFAULT_USER, *self.users}):
            close = difflib.get_close_matches(
                user.casefold(), {u.casefold() for u in self.users}, n=1
            )
            hint = next(
                (f' Did you mean "{u}"?' for u in self.users if [u.casefold()] == close), ""
            )
            message = (
                f'The user "{user}" is unknown to this model, and gets the shared behaviour.{hint}'
            )
            warnings.warn(message, UnknownUserWarning, stacklevel=3)
        proposals: dict[Segment, list[Proposal]] = {}
        if self._network is not None:
            asked = [s for s in dict.fromkeys(segments) if self._gate.threshold(s.user) is not None]
            proposals = dict(zip(asked, self._network.propose(asked), strict=True))
        return [decide(s, proposals.get(s, []), self._gate.threshold(s.user)) for s in segments]


def decide(segment: Segment, proposals: Sequence[Proposal], threshold: float | None) -> Result:
    """Splice into mt the proposals that pass the gate and the guards."""
    sure = [
        proposal for proposal in proposals if threshold is not None and proposal.score >= threshold
    ]
    changes = tuple(
        Change(
            edit.start,
            edit.end,
            edit.text,
            proposal.origin,
            (1 + math.tanh(proposal.score / 2)) / 2,
        )
        for proposal in guarded(segment, sure)
        for edit in proposal.edits
    )
    return Result(splice(segment.mt, changes), changes)


def _segment(src: str, mt: str, user: str | None) -> Segment:
    user = DEFAULT_USER if user is None else user
    for name, text in (("src", src), ("mt", mt), ("user", user)):
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a string, not {type(text).__name__}")
        if len(text) > MAX_CHARACTERS:
            raise PepeError(
                f"{name} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Split it into several segments."
            )
    return Segment(user.strip(), src, mt)
