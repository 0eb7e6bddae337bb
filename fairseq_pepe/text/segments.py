"""The values that every layer passes on."""

import hashlib
import math
from dataclasses import dataclass, field

DEFAULT_USER = ""
"""The ordinary user to whom rows that name nobody belong."""

NO_PROJECT = ""
_IN_PROJECT = "\x1e"

MAX_CHARACTERS = 100_000
"""The longest src, mt or pe that is accepted."""


@dataclass(frozen=True)
class Segment:
    user: str
    src: str
    mt: str
    project: str = field(default=NO_PROJECT, kw_only=True)
    language: str = field(default="", kw_only=True)
    """The translation's, where its file names one."""
    context: str = field(default="", kw_only=True)
    """What tells it from others with the same source, such as a msgctxt or a plural form."""
    shares_source: bool = field(default=False, kw_only=True)
    """Whether it is one of several parts or forms of src's translation."""


@dataclass(frozen=True)
class Triplet(Segment):
    pe: str

    @property
    def teaches(self) -> bool:
        return bool(self.mt.strip() and self.pe.strip())


@dataclass(frozen=True)
class Edit:
    """Replace `mt[start:end]` with `text`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Proposal:
    """Edits that stand or fall together. `score` is the log-odds of the edited text against mt."""

    edits: tuple[Edit, ...]
    score: float
    origin: str
    reason: str = ""
    examples: tuple[int, ...] = ()
    """The stored post-edits behind it, by their numbers in the memory, the newest first."""
    may_change_numbers: bool = False
    doubt: str = ""
    """Why its own proposer would not make it."""
    is_blocked: bool = False
    is_retired: bool = False
    is_news: bool = False
    """The network was not trained on its latest example."""

    @property
    def confidence(self) -> float:
        return (1 + math.tanh(self.score / 2)) / 2


@dataclass(frozen=True)
class Term:
    """`src` must be translated as `pe`, and not as any of `mt`. With no user it binds everyone."""

    user: str | None
    project: str
    src: str
    pe: str
    mt: tuple[str, ...] = ()
    language: str = field(default="", kw_only=True)
    """The translation's, where its file or --languages names one."""


def voice(segment: Segment) -> str:
    """Name a user in a project, whom the network takes for a user of their own."""
    return f"{segment.user}{_IN_PROJECT}{segment.project}" if segment.project else segment.user


def voice_owner(name: str) -> str:
    return name.partition(_IN_PROJECT)[0]


def source_key(segment: Segment) -> bytes:
    """Group rows that translate one sentence, in an order unrelated to the file's."""
    words = (segment.src.strip() or segment.mt).casefold().split()
    return hashlib.blake2b(" ".join(words).encode(errors="surrogatepass"), digest_size=8).digest()


def user_label(user: str) -> str:
    return user or "(default user)"
