"""A first translation for each empty target: the user's own, or else an engine's."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from fairseq_pepe.formats.units import Skipped, Unit
from fairseq_pepe.memory.reuse import find_translations
from fairseq_pepe.memory.store import Store
from fairseq_pepe.text.segments import MAX_CHARACTERS, Segment

if TYPE_CHECKING:
    from fairseq_pepe.jobs.translating import Translator

_UNITS_AT_ONCE = 4096
_CODE = re.compile(r"</?\d+/?>")
_LEADING_CODES = re.compile(rf"(?:{_CODE.pattern})*")
_MANGLED_CODE = re.compile(r"< ?/? ?\d+ ?/? ?>")

Asked = tuple[Unit, Segment]


class Origin(Enum):
    MATCH = "matches"
    ENGINE = "the engine"


class Filling(NamedTuple):
    text: str
    origin: Origin


def is_empty(unit: Unit) -> bool:
    return bool(unit.src.strip()) and not unit.text.strip()


class Filler:
    def __init__(self, store: Store, translator: "Translator | None", *, matches: bool) -> None:
        self._store, self._translator, self._uses_matches = store, translator, matches
        self._made: dict[str, str] = {}

    def prepare(self, asked: Iterable[Asked]) -> None:
        """Have the engine translate all that no match fills, so that it fails before any output."""
        if self._translator is None:
            return
        rest, unmatched = iter(asked), []
        while block := list(islice(rest, _UNITS_AT_ONCE)):
            found = zip(block, self._matches(block), strict=True)
            unmatched += [segment for (_, segment), match in found if match is None]
        self._made = self._translator.translate(self._store, unmatched)

    def fill(self, block: Sequence[Asked], skipped: Skipped) -> list[Filling | None]:
        return [
            Filling(match, Origin.MATCH) if match else self._from_engine(unit, skipped)
            for (unit, _), match in zip(block, self._matches(block), strict=True)
        ]

    def _matches(self, block: Sequence[Asked]) -> list[str | None]:
        if not self._uses_matches:
            return [None] * len(block)
        with self._store.reading() as db:
            found = find_translations(db, [segment for _, segment in block])
        texts = (
            pe and _padded_like(unit.src, pe) for (unit, _), pe in zip(block, found, strict=True)
        )
        return [
            text if text and not unit.objection(text) else None
            for (unit, _), text in zip(block, texts, strict=True)
        ]

    def _from_engine(self, unit: Unit, skipped: Skipped) -> Filling | None:
        mt = self._made.get(unit.src, "")
        if not mt.strip() or len(mt) > MAX_CHARACTERS:
            if self._translator:
                skipped.add(unit.place, "that the engine gave no usable translation")
            else:
                skipped.add(unit.place, "with no translation and no match", "--engine fills these.")
            return None
        if unit.objection(mt):
            mt = with_codes_of(unit.src, mt)
            if why := unit.objection(mt):
                skipped.add(unit.place, f"whose MT does not fit, as {why}")
                return None
            skipped.warn(unit.place, "the engine lost inline codes, so they stand at the edges.")
        return Filling(mt, Origin.ENGINE)


def _padded_like(src: str, text: str) -> str:
    """A match may have been stored with other spaces at its edges."""
    start = src.index(src.strip())
    return src[:start] + text.strip() + src[start + len(src.strip()) :]


def with_codes_of(src: str, mt: str) -> str:
    """Put the codes that open src first and the rest last, for the translator to move."""
    leading = next(_LEADING_CODES.finditer(src))[0]
    words = _MANGLED_CODE.sub("", mt)
    return leading + words + "".join(_CODE.findall(src, len(leading)))
