"""From users' files to the corrections that `learn` and `train` store."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path

from fairseq_pepe import storage
from fairseq_pepe.editing.folder import ModelFolder
from fairseq_pepe.formats.inputs import Inputs
from fairseq_pepe.formats.rows import Row
from fairseq_pepe.formats.units import Unit
from fairseq_pepe.jobs.alignment import require_aligned, slipped_rows
from fairseq_pepe.memory import drafts
from fairseq_pepe.memory.learning import Correction
from fairseq_pepe.text.wording import counted

logger = logging.getLogger(__name__)


def read_post_edits(
    inputs: Inputs,
    model: Path | None,
    user: str,
    *,
    required: Sequence[str] = ("src", "mt", "pe"),
    takes_matches: bool = False,
) -> Iterator[Row]:
    """Stream the rows. Where a file keeps no MT, it comes from what `edit` recorded in `model`."""
    if model is None or storage.is_free(model) or not inputs.has_documents:
        yield from inputs.rows(required, takes_matches=takes_matches)
        return
    folder = ModelFolder.open(model, check_network=False)
    with closing(folder.open_memory()) as store, store.reading() as db:

        def recorded(unit: Unit, ape: str | None) -> tuple[str, str] | None:
            return drafts.find_draft(db, unit.key, unit.user or user.strip(), ape)

        is_empty = drafts.is_empty(db)
        yield from inputs.rows(
            required, recorded=None if is_empty else recorded, takes_matches=takes_matches
        )


def corrections_of(
    rows: Iterable[Row], user: str, project: str, *, skip_slipped: bool = False, remedy: str = ""
) -> list[Correction]:
    """Where post-edits have slipped against their MT, refuse them all or else skip those."""
    corrections, teaching, places = [], [], []
    for number, row in enumerate(rows):
        corrections.append(Correction(triplet := row.triplet(user, project), row.text("ape")))
        if triplet.teaches:
            teaching.append(number)
            places.append(row.place)
    triplets = [corrections[number].triplet for number in teaching]
    if not skip_slipped:
        require_aligned(triplets, places, remedy)
        return corrections
    slipped = slipped_rows(triplets)
    for first in sorted(row for row in slipped if row - 1 not in slipped):
        length = next(n for n in count() if first + n not in slipped)
        logger.warning("Skipped %d slipped rows, from %s on.", length, places[first])
    left_out = {teaching[row] for row in slipped}
    return [correction for n, correction in enumerate(corrections) if n not in left_out]


def usable_rows(rows: Iterable[Row], takes_blank_mt: bool) -> Iterator[Row]:
    blank, tests = [], 0
    for row in rows:
        is_match = (takes_blank_mt or row.get("mt") is None) and row.text("src").strip()
        if row.split() == "test":
            tests += 1
        elif row.text("pe").strip() and (row.text("mt").strip() or is_match):
            yield row
        else:
            blank.append(row.place)
    if blank:
        logger.warning(
            "Skipped rows with a blank mt or pe: %d, the first at %s.", len(blank), blank[0]
        )
    if tests:
        logger.info("Skipped %s.", counted(tests, "test row"))
