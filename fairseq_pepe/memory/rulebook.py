"""A user's rules by name: listing them, and blocking one, everywhere or in one project."""

import sqlite3
from collections.abc import Sequence

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory import scopes
from fairseq_pepe.memory.reach import Shelf
from fairseq_pepe.memory.rows import read_triplets
from fairseq_pepe.memory.store import Store, mending
from fairseq_pepe.rules.counting.records import RuleRecord, rule_records, with_variants
from fairseq_pepe.rules.extracting.instances import find_instance
from fairseq_pepe.rules.rule import Rule
from fairseq_pepe.text.segments import NO_PROJECT

_ERASED = "(a rule whose examples were erased)"


@mending
def list_rules(
    store: Store, user: str, project: str, language: str = "", *, with_blocked: bool = False
) -> tuple[list[RuleRecord], dict[str, str]]:
    """Return a user's rules, the best first, and the labels of those that they have blocked.

    A project's list leaves out a general block of a rule that only another project has.
    """
    with store.reading() as db:
        cache = store.scopes
        own, labels = cache.own(db, Shelf(user, project, language)), blocked(db, user, project)
        query = "SELECT rule FROM blocks WHERE user = ? AND project = ?"
        made_here = {name for (name,) in db.execute(query, (user, project))}
        shown = {
            name: label
            for name, label in labels.items()
            if label and (name in made_here or _find(db, user, project, name, cache))
        }
        records = rule_records(own.experience) if own else []
    hidden = labels.keys() - shown.keys() if with_blocked else labels.keys()
    return [r for r in records if not hidden or r.rule.name not in hidden], shown


@mending
def list_instances(
    store: Store, shelf: Shelf, rules: Sequence[Rule]
) -> list[tuple[str, str] | None]:
    """Return the words that each rule changed where it was last taken, and what they became."""
    with store.reading() as db:
        own = store.scopes.own(db, shelf)
        latest = [own.experience.ids_taking(rule, 1) if own else [] for rule in rules]
        rows = [read_triplets(db, numbers) for numbers in latest]
    return [
        find_instance(rule, row[0]) if row else None for rule, row in zip(rules, rows, strict=True)
    ]


def blocked(db: sqlite3.Connection, user: str, project: str) -> dict[str, str]:
    """Map the names of the rules that are blocked here to their labels. A variant has none."""
    query = (
        "SELECT rule, max(iif(rule = named, label, '')) FROM blocks"
        " WHERE user = ? AND project IN (?, '') GROUP BY rule"
    )
    return dict(db.execute(query, (user, project)))


@mending
def block(store: Store, user: str, name: str, project: str = NO_PROJECT) -> Rule:
    """Block a rule in reach, with its variants. With no project, it is blocked in all."""
    with store.writing() as db:
        if rules := _find(db, user, project, name, store.scopes):
            db.executemany(
                "REPLACE INTO blocks (user, project, rule, named, label) VALUES (?, ?, ?, ?, ?)",
                [(user, project, r.name, name, str(r) * (r.name == name)) for r in rules],
            )
            return rules[0]
    place = f' in the project "{project}"' * bool(project)
    raise PepeError(
        f'There is no rule "{name}"{place}. Take its name from show or from edit --explain.'
    )


def unblock(store: Store, user: str, name: str, project: str = NO_PROJECT) -> None:
    """Lift the blocks that hold in a project, a general one too. With no project, lift all."""
    with store.writing() as db:
        if not lift_blocks(db, user, name, project):
            raise PepeError(f'The rule "{name}" is not blocked. Those that are, show lists last.')


def lift_blocks(db: sqlite3.Connection, user: str, name: str, project: str) -> int:
    query = "DELETE FROM blocks WHERE user = ?1 AND named = ?2 AND (?3 = '' OR project IN (?3, ''))"
    return db.execute(query, (user, name, project)).rowcount


def find_rule(db: sqlite3.Connection, user: str, project: str, name: str) -> list[Rule]:
    """Return the rule of this name and then its variants, or nothing if it is out of reach."""
    return _find(db, user, project, name, scopes.Scopes())


def erase_stray_labels(db: sqlite3.Connection) -> None:
    """A label quotes a rule, so it goes once its user can see that rule no more."""
    db.execute("UPDATE blocks SET label = '' WHERE rule != named")
    query = "SELECT rowid, user, project, named FROM blocks WHERE rule = named AND label != ?"
    cache = scopes.Scopes()
    for number, user, project, name in db.execute(query, (_ERASED,)).fetchall():
        if not _find(db, user, project, name, cache):
            db.execute("UPDATE blocks SET label = ? WHERE rowid = ?", (_ERASED, number))


def _find(
    db: sqlite3.Connection, user: str, project: str, name: str, cache: scopes.Scopes
) -> list[Rule]:
    """Look in this project or, with none, in all the user's. Then look among the team's rules."""
    query = " UNION ".join(
        f"SELECT project FROM {t} WHERE user = ?1" for t in ("scopes", "members")
    )
    projects = [project] if project else [p for (p,) in db.execute(query, (user,))]
    for scope in (*(cache.own(db, Shelf(user, p, "")) for p in projects), cache.team(db, "")):
        if scope and (rules := with_variants(scope.experience, name)):
            return rules
    return []
