"""A user's rules by name: listing them, and blocking one."""

import sqlite3

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory import scopes
from fairseq_pepe.memory.store import Store, mending
from fairseq_pepe.rules.counting.records import RuleRecord, rule_records, with_variants
from fairseq_pepe.rules.rule import Rule

_ERASED = "(a rule whose examples were erased)"


@mending
def list_rules(store: Store, user: str, project: str) -> tuple[list[RuleRecord], dict[str, str]]:
    """Return the rules that a user has not blocked, the best first, and the labels of the rest."""
    with store.reading() as db:
        experience, labels = scopes.load_experience(db, user, project), blocked(db, user)
    records = rule_records(experience) if experience else []
    allowed = [record for record in records if record.rule.name not in labels]
    return allowed, {name: label for name, label in labels.items() if label}


def blocked(db: sqlite3.Connection, user: str) -> dict[str, str]:
    """Map the names of a user's blocked rules to their labels. A variant has none."""
    query = "SELECT rule, iif(rule = named, label, '') FROM blocks WHERE user = ?"
    return dict(db.execute(query, (user,)))


@mending
def block(store: Store, user: str, name: str) -> Rule:
    """Block one of the user's rules or the team's, with its variants."""
    with store.writing() as db:
        if rules := _find(db, user, name):
            db.executemany(
                "REPLACE INTO blocks (user, rule, named, label) VALUES (?, ?, ?, ?)",
                [(user, rule.name, name, str(rule) * (rule.name == name)) for rule in rules],
            )
            return rules[0]
    raise PepeError(f'There is no rule "{name}". Take its name from show or from edit --explain.')


def unblock(store: Store, user: str, name: str) -> None:
    with store.writing() as db:
        if not db.execute("DELETE FROM blocks WHERE user = ? AND named = ?", (user, name)).rowcount:
            raise PepeError(f'The rule "{name}" is not blocked. Those that are, show lists last.')


def erase_stray_labels(db: sqlite3.Connection) -> None:
    """A label quotes a rule, so it goes once its user can see that rule no more."""
    db.execute("UPDATE blocks SET label = '' WHERE rule != named")
    query = "SELECT user, named FROM blocks WHERE rule = named AND label != ?"
    cache = scopes.Scopes()
    for user, name in db.execute(query, (_ERASED,)).fetchall():
        if not _find(db, user, name, cache):
            query = "UPDATE blocks SET label = ? WHERE user = ? AND rule = ?"
            db.execute(query, (_ERASED, user, name))


def _find(
    db: sqlite3.Connection, user: str, name: str, cache: scopes.Scopes | None = None
) -> list[Rule]:
    cache = cache or scopes.Scopes()
    projects = db.execute("SELECT project FROM scopes WHERE user = ?", (user,)).fetchall()
    for scope in (*(cache.get(db, user, project) for (project,) in projects), cache.team(db)):
        if scope and (rules := with_variants(scope.experience, name)):
            return rules
    return []
