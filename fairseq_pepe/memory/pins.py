"""Rules that always apply, since the user pinned them or wrote them.

A pin holds a copy of its rule, so it needs no counts. With no project it holds in all.
"""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory import rulebook
from fairseq_pepe.memory.reach import Shelf
from fairseq_pepe.memory.store import Store, mending
from fairseq_pepe.rules.rule import Rule
from fairseq_pepe.text.markup import BREAKS, find_markup

_LONGEST_TEXT = 200


class Pin(NamedTuple):
    rule: Rule
    is_written: bool
    """Its rule is plain text, as the user typed it."""

    @property
    def name(self) -> str:
        return self.rule.name

    def __str__(self) -> str:
        return f"{self.rule.old} → {self.rule.new}" if self.is_written else str(self.rule)


class UnknownRuleError(PepeError):
    pass


def list_pins(db: sqlite3.Connection, shelf: Shelf) -> list[Pin]:
    """The project's come first, and then the latest. A block suspends a pin."""
    rows = db.execute(
        "SELECT name, old, new, numbers, is_written FROM pins WHERE user = ? AND project IN (?, '')"
        " AND languages_agree(language, ?) ORDER BY project DESC, rowid DESC",
        shelf,
    ).fetchall()
    blocked = rulebook.blocked(db, shelf.user, shelf.project) if rows else {}
    found: dict[str, Pin] = {}
    for name, *rule, is_written in (row for row in rows if row[0] not in blocked):
        found.setdefault(name, Pin(Rule(*rule), bool(is_written)))
    return list(found.values())


@mending
def pin(store: Store, shelf: Shelf, name: str) -> Pin:
    """Pin a learned rule that is in the user's reach."""
    with store.writing() as db:
        if rules := rulebook.find_rule(db, shelf.user, shelf.project, name):
            return _store(db, shelf, Pin(rules[0], is_written=False))
        if found := next((p for p in list_pins(db, shelf) if p.name == name), None):
            return found
    raise UnknownRuleError(f'There is no rule "{name}". Take its name from the list of rules.')


def write_rule(store: Store, shelf: Shelf, old: str, new: str) -> Pin:
    """Always replace `old` with `new`. It takes the place of an earlier rule written for `old`."""
    rule = check_rule(old, new)
    with store.writing() as db:
        db.execute(
            "DELETE FROM pins WHERE user = ? AND project = ? AND language = ?"
            " AND is_written AND old = ?",
            (*shelf, rule.old),
        )
        return _store(db, shelf, Pin(rule, is_written=True))


def unpin(store: Store, user: str, name: str, project: str) -> None:
    """Lift the pins that hold in a project, a general one too. With no project, lift all."""
    query = "DELETE FROM pins WHERE user = ?1 AND name = ?2 AND (?3 = '' OR project IN (?3, ''))"
    with store.writing() as db:
        count = db.execute(query, (user, name, project)).rowcount
    if not count:
        raise UnknownRuleError(f'The rule "{name}" is not pinned. Pinned rules are listed first.')


def erase_strays(db: sqlite3.Connection, projects: Sequence[str]) -> None:
    """A pin in a shared project may quote a forgotten colleague, so it goes with their rule."""
    query = (
        "SELECT rowid, user, project, name FROM pins WHERE NOT is_written"
        " AND user IN (SELECT user FROM ever_members WHERE project = ?)"
    )
    for shared in projects:
        for number, user, project, name in db.execute(query, (shared,)).fetchall():
            if not rulebook.find_rule(db, user, project, name):
                db.execute("DELETE FROM pins WHERE rowid = ?", (number,))


def _store(db: sqlite3.Connection, shelf: Shelf, pin: Pin) -> Pin:
    rulebook.lift_blocks(db, shelf.user, pin.name, shelf.project)
    db.execute(
        "REPLACE INTO pins (user, project, language, name, old, new, numbers, is_written)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (*shelf, pin.name, *pin.rule, pin.is_written),
    )
    return pin


def check_rule(old: str, new: str) -> Rule:
    rule = Rule(old.strip(), new.strip())
    text = rule.old + rule.new
    if not rule.old or rule.old == rule.new:
        raise PepeError("A rule needs a text to replace, and another to put in its place.")
    if max(len(rule.old), len(rule.new)) > _LONGEST_TEXT:
        raise PepeError(f"A rule's texts have at most {_LONGEST_TEXT} characters. Shorten them.")
    if any(c in BREAKS or c == "\0" or "\ud800" <= c <= "\udfff" for c in text):
        raise PepeError("A rule cannot hold a line break or a broken character. Leave it out.")
    if find_markup(rule.old) != find_markup(rule.new):
        raise PepeError("No edit may change a tag, placeholder or address. Leave it out.")
    return rule
