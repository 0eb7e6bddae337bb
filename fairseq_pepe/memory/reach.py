"""Whose rows a request reads. Recall, matches, rules and terms all ask here.

Rows lie on shelves, one for each user, project and language. Say that anna and bob are the members
of shop, and that anna asks in shop, in Swedish:

    anna  shop  sv    read
    anna  shop        read: a row with no language is in any, and so is a request with none
    anna        sv    read: her general rows go with her into every project
    bob   shop  sv    read: he is a colleague there
    anna  shop  nb    not read: another language
    anna  bank  sv    not read: another project
    bob         sv    not read: a colleague's general rows stay private
    eve   shop  sv    not read: she named the project, but is no member. Nor does she read theirs.
"""

import sqlite3
from typing import NamedTuple

from fairseq_pepe.text.languages import language_tag
from fairseq_pepe.text.segments import Segment


class Shelf(NamedTuple):
    user: str
    project: str
    language: str

    @classmethod
    def of(cls, segment: Segment) -> "Shelf":
        return cls(segment.user, segment.project, language_tag(segment.language))


class Reach(NamedTuple):
    user: str
    project: str
    language: str
    colleagues: tuple[str, ...] = ()
    """The project's other members, if this user is one."""

    @classmethod
    def of(cls, db: sqlite3.Connection, asker: Segment | Shelf) -> "Reach":
        members = members_of(db, asker.project) if asker.project else []
        colleagues = (name for name in members if name != asker.user and asker.user in members)
        return cls(asker.user, asker.project, language_tag(asker.language), tuple(colleagues))

    def alone(self) -> "Reach":
        """Keep to the user's own rows, as text that leaves the machine must."""
        return self._replace(colleagues=())

    def where(self) -> tuple[str, tuple[str, ...]]:
        """Return a condition on the columns user, project and language, and its values."""
        users = (self.user, *self.colleagues)
        condition = (
            f"user IN ({', '.join('?' * len(users))})"
            " AND (project = ? OR project = '' AND user = ?)"
        )
        values = (*users, self.project, self.user)
        if not self.language:
            return condition, values
        return f"{condition} AND languages_agree(language, ?)", (*values, self.language)

    def shelves(self, db: sqlite3.Connection) -> list[Shelf]:
        """List the shelves in reach that hold post-edits."""
        condition, values = self.where()
        query = f"SELECT user, project, language FROM scopes WHERE {condition} ORDER BY 1, 2, 3"
        return [Shelf(*row) for row in db.execute(query, values)]

    def nearness(self, user: str | None, project: str) -> tuple[bool, bool, bool]:
        """Where rows disagree, the nearest win: the project's, and of those the user's own."""
        return bool(project), user == self.user, user is not None


def members_of(db: sqlite3.Connection, project: str) -> list[str]:
    query = "SELECT user FROM members WHERE project = ? ORDER BY user"
    return [user for (user,) in db.execute(query, (project,))]
