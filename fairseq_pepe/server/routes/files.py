"""Reading and writing a file in one request each, as the page of release 0.1 does."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import TypeAdapter, ValidationError

from fairseq_pepe.formats.options import CONFIRMED, NOT_MT, FileOptions
from fairseq_pepe.formats.units import Unit
from fairseq_pepe.jobs.uploads import Upload
from fairseq_pepe.server import limits
from fairseq_pepe.server.context import Asked
from fairseq_pepe.server.refusals import Refusal, busy, invalid, refusing
from fairseq_pepe.server.schemas import Name, Text
from fairseq_pepe.server.uploads import ROOM

router = APIRouter(prefix="/page", include_in_schema=False)

_TEXTS = TypeAdapter(list[tuple[Text, bool]])
"""Each segment's text, and whether the user has had a hand in it."""


@dataclass(frozen=True)
class _Sent:
    name: str
    parts: dict[str, bytes]
    options: FileOptions

    def open(self, **changes: Any) -> Upload:
        content = self.parts.get("file", b"")
        if len(content) > limits.FILE_BYTES:
            most = f"{limits.FILE_BYTES // 10**6} MB"
            raise Refusal(413, f"{self.name}: it has over {most}. Use pepe edit.")
        with refusing(400):
            upload = Upload(
                self.name, content, replace(self.options, **changes), limits.FILE_SEGMENTS
            )
        if len(upload.units) > limits.FILE_SEGMENTS:
            most = f"{limits.FILE_SEGMENTS:,}"
            raise Refusal(413, f"{self.name}: it has over {most} segments. Use pepe edit.")
        return upload


async def _receive(
    request: Request, context: Asked, name: Name, widely: bool = False
) -> AsyncIterator[_Sent]:
    if ROOM.locked():
        raise busy()
    pair = context.model.pair
    options = FileOptions(
        languages=(pair.source.base, pair.target.base) if pair else None,
        include=frozenset((CONFIRMED, NOT_MT) if widely else ()),
    )
    async with ROOM, request.form(max_files=2, max_fields=0) as form:
        parts = {key: await part.read() for key, part in form.items() if not isinstance(part, str)}
        yield _Sent(name, parts, options)


_File = Annotated[_Sent, Depends(_receive)]


@router.post("/read")
def read(sent: _File) -> dict[str, Any]:
    upload = sent.open()
    segments = [
        (
            unit.src,
            unit.text,
            {
                "language": unit.languages[1],
                "context": unit.context,
                "shares_source": unit.shares_source,
            },
        )
        for unit in upload.units
    ]
    return {"segments": segments, "skipped": upload.skipped}


@router.post("/write")
async def write(sent: _File, context: Asked) -> Response:
    """As in `pepe edit`, an edit that does not fit is left out. A person's own text never is."""
    upload, texts, unfit = await asyncio.to_thread(_texts, sent)
    if unfit:
        segments = [unit.segment(context.user, context.project) for unit in unfit.values()]
        checks = [unit.objection for unit in unfit.values()]
        results = await context.model.worker.edit_to_fit(segments, checks)
        for place, result in zip(unfit, results, strict=True):
            texts[place] = result.text
    with refusing(400):
        content = await asyncio.to_thread(upload.write, texts)
    return Response(content, 200, {"Edits-Dropped": str(len(unfit))}, "application/octet-stream")


def _texts(sent: _Sent) -> tuple[Upload, list[str], dict[int, Unit]]:
    """Return the file with no limits, its new texts, and the units that PePe's texts do not fit."""
    try:
        answers = _TEXTS.validate_json(sent.parts.get("texts", b""))
    except ValidationError as error:
        raise invalid(error.errors()) from None
    strict, free = sent.open(), sent.open(max_line_length=0, max_cps=0)
    if len(answers) != len(free.units):
        raise Refusal(400, f"{sent.name}: it has other segments than were sent. Open it again.")
    unfit = {}
    for place, (text, is_own) in enumerate(answers):
        unit = (free if is_own else strict).units[place]
        if objection := unit.objection(text):
            if is_own:
                raise Refusal(400, f"Segment {place + 1} cannot go into the file: {objection}.")
            unfit[place] = unit
    return free, [text for text, _ in answers], unfit
