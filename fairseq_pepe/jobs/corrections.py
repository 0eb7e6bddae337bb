"""From users' files to the corrections that `learn` and `train` store."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from fairseq_pepe import storage
from fairseq_pepe.editing.folder import ModelFolder
from fairseq_pepe.formats.inputs import Inputs
from fairseq_pepe.formats.rows import Row
from fairseq_pepe.formats.units import Unit
from fairseq_pepe.jobs.alignment import require_aligned
from fairseq_pepe.memory import drafts
from fairseq_pepe.memory.learning import Correction
from fairseq_pepe.memory.store import Store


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
    with closing(Store(folder.memory)) as store, store.reading() as db:

        def recorded(unit: Unit, ape: str | None) -> tuple[str, str] | None:
            return drafts.find_draft(db, unit.key, unit.user or user.strip(), ape)

        is_empty = drafts.is_empty(db)
        yield from inputs.rows(
            required, recorded=None if is_empty else recorded, takes_matches=takes_matches
        )


def corrections_of(rows: Iterable[Row], user: str, project: str) -> list[Correction]:
    """Refuses them all if their post-edits seem to be shifted against their MT."""
    corrections, triplets, places = [], [], []
    for row in rows:
        corrections.append(Correction(triplet := row.triplet(user, project), row.text("ape")))
        if triplet.teaches:
            triplets.append(triplet)
            places.append(row.place)
    require_aligned(triplets, places)
    return corrections
