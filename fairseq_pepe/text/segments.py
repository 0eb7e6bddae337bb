"""The values that every layer passes on."""

from dataclasses import dataclass

DEFAULT_USER = ""
"""The ordinary user to whom rows that name nobody belong."""

MAX_CHARACTERS = 100_000
"""The longest src, mt or pe that is accepted."""


@dataclass(frozen=True)
class Segment:
    user: str
    src: str
    mt: str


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
    """Edits that stand or fall together. `score` is log p(edited) - log p(mt)."""

    edits: tuple[Edit, ...]
    score: float
    origin: str


def user_label(user: str) -> str:
    return user or "(default user)"
