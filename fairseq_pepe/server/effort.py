"""The word edits that a user's post-edits took, against those that the bare MT would have."""

from itertools import pairwise

from fairseq_pepe.memory import people
from fairseq_pepe.memory.store import Store
from fairseq_pepe.server.schemas import Stretch
from fairseq_pepe.text.diffs import word_distance

_LATEST, _STRETCHES = 2000, 20


def measure(store: Store, user: str, project: str) -> list[Stretch]:
    with store.reading() as db:
        rows = people.list_offered(db, user, project, _LATEST)
    ends = sorted({len(rows) * part // _STRETCHES for part in range(_STRETCHES + 1)})
    return [
        Stretch(
            segments=end - start,
            mt_edits=sum(word_distance(mt, pe) for mt, _, pe in rows[start:end]),
            ape_edits=sum(word_distance(ape, pe) for _, ape, pe in rows[start:end]),
        )
        for start, end in pairwise(ends)
    ]
