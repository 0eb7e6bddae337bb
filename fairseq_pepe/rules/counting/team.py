"""Rules that several users share, counted from a snapshot of their rows."""

from collections.abc import Sequence

import numpy as np

from fairseq_pepe.rules.counting.arrays import Ints
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.counting.sites import Sites
from fairseq_pepe.rules.extracting.lessons import Lesson
from fairseq_pepe.rules.rule import LONGEST, Rule
from fairseq_pepe.rules.units import read_text
from fairseq_pepe.text.segments import Edit

MOST_ROWS = 10_000


class TeamExperience(Experience):
    """Its rows lie in the order of their sources. Each user's edit of a source counts."""

    def __init__(self, ids: Sequence[int], lessons: Sequence[Lesson], users: Sequence[str]) -> None:
        super().__init__(ids, (one._replace(source=n) for n, one in enumerate(lessons)))
        sources = np.array([lesson.source for lesson in lessons])
        self.first_rows = np.searchsorted(sources, sources)
        """For each row, the first that has the same source."""
        self._users = users

    def objection(self, took_in: Ints) -> str:
        users = {self._users[row] for row in took_in.tolist() if row >= 0}
        return "" if len(users) > 1 else "a team rule needs two users"

    def shown(self, ids: Sequence[int]) -> tuple[int, ...]:
        """Show nobody another user's text."""
        return ()


def has_refused(own: Experience, mt: str, edit: Edit) -> bool:
    """Say whether the user has left as it was what this edit would replace, or has written it."""
    text = read_text(mt)
    spans = [text.span(place, place + 1) for place in range(len(text.units))]
    inside = [n for n, (start, end) in enumerate(spans) if start < edit.end and edit.start < end]
    if not inside:  # An insertion is refused by leaving its two neighbours together.
        after = next(n for n, (start, end) in enumerate(spans) if start >= edit.end and n > 1)
        inside = [after - 1, after]
    shape = min(len(inside), LONGEST) - 1
    places = own.sites.find(shape, Sites([text.hashes]).pattern_at(shape, inside[0]))
    if own.chances.stayed(np.array(shape), places).any():
        return True
    reversal = Rule(edit.text.strip(), mt[edit.start : edit.end].strip())
    return bool(own.ids_taking(reversal, 1))
