"""Giving a document back, and noting what lies behind its texts for when it is opened again."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from fairseq_pepe.jobs.workfiles import Final
from fairseq_pepe.memory import documents, drafts
from fairseq_pepe.memory.documents import Work
from fairseq_pepe.memory.store import Store
from fairseq_pepe.server.desk import Opened, digest
from fairseq_pepe.server.model import Model
from fairseq_pepe.server.refusals import refusing


class Download(NamedTuple):
    content: bytes
    unfit: list[int]
    """The places of the drafts that the file cannot take. They keep the file's text."""
    flattened: list[int]
    """The places of the texts whose line breaks became spaces."""


async def download(model: Model, opened: Opened, texts: Sequence[tuple[str, bool]]) -> Download:
    """Take each segment's text as the page shows it, and whether it is the user's own."""
    with refusing(400):
        made, written, found = await asyncio.to_thread(_write, opened, texts)

    def record(store: Store) -> None:
        documents.record_download(store, opened.document.id, digest(made.content), written)
        drafts.record_drafts(store, found)

    await model.worker.call(record, writes=True)
    return made


def _write(
    opened: Opened, texts: Sequence[tuple[str, bool]]
) -> tuple[Download, dict[bytes, Work], list[drafts.Draft]]:
    file, finals, unfit, behind, found = opened.file, [], [], {}, []
    for place, (unit, (text, is_own)) in enumerate(zip(file.units, texts, strict=True)):
        mt, confirmed = opened.segment(place).mt, opened.work_at(place).confirmed
        if unit.objection(text):
            unfit.append(place)
            finals.append(Final(mt, unit.text, False))
            continue
        finals.append(Final(mt, text, is_own and text == confirmed))
        # Pasted MT that was kept would pass for finished work when the next job has it again.
        if text != mt or (is_own and (unit.row or unit.id)):
            behind[place] = Work(mt, text if is_own else None, confirmed=confirmed)
        if unit.id and mt.strip() and (text != mt or unit.is_bilingual):
            found.append(drafts.Draft(unit.key, opened.document.user, mt, text, unit.is_draft))
    flattened = [n for n, final in enumerate(finals) if file.is_flat and "\n" in final.text]
    marks = file.marks(finals)
    written = {marks[place]: work for place, work in behind.items()}
    return Download(file.write(finals), unfit, flattened), written, found
