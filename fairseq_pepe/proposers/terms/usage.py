"""How a user has written a term, and the articles that it takes.

Say that "Ordner" is to become "Verzeichnis", and that the user has written "Das Verzeichnis ist
voll". "der", "das" and "den" are forms of one word. So:

    Der Ordner ist leer.    Das Verzeichnis ist leer.    "das" stood in just this place
    Öffne den Ordner.       held back                    "den" never stood before it, but "das" did
    Ordner öffnen           Verzeichnis öffnen           nothing speaks against it
"""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

import regex
from rapidfuzz.distance import Prefix

from fairseq_pepe.memory.history import latest_rows
from fairseq_pepe.memory.terms import fold
from fairseq_pepe.proposers.terms.places import Place, Prose
from fairseq_pepe.text.capitals import capitalise, uncapitalise, upper
from fairseq_pepe.text.diffs import edits_between
from fairseq_pepe.text.segments import Edit, Segment, Triplet
from fairseq_pepe.text.words import WordList

_MOST_ROWS, _LOOK_BACK, _LONGEST_ARTICLE = 200, 80, 3
_WORD = r"\p{L}[\p{L}\p{M}]*"
_BEFORE = regex.compile(rf"(?r)(?:(?P<second>{_WORD})(?:['’]| ))?(?P<first>{_WORD})(?:['’]| )")
"""Matches backwards, from the start of a term."""
_AFTER_ELISION = regex.compile(r"(?<=\p{L}['’])").match
_OPENS_SOFTLY = regex.compile(r"(?i)[aeiouyhæœ]").match


class Before(NamedTuple):
    """The two words before a term. Each is "" where there is none."""

    second: str
    first: str
    start: int
    """Of the first."""

    @classmethod
    def of(cls, text: str, at: int) -> "Before":
        if found := _BEFORE.match(text, max(at - _LOOK_BACK, 0), at):
            return cls(fold(found["second"] or ""), fold(found["first"]), found.start("first"))
        return cls("", "", at)


class Use(NamedTuple):
    """A place of the term in one of the user's post-edits."""

    row: Triplet
    place: Place
    before: Before

    def replaced(self, old: str, before: Before | None = None) -> bool:
        """Say whether mt had `old` here: after these words, or else after the same word as pe."""
        return any(not before or before.first == theirs.first for theirs in self.befores(old))

    def befores(self, old: str) -> Iterator[Before]:
        """Yield the words before `old`, wherever mt had it at what seems to be this place."""
        for place in Prose(self.row.mt).find(old):
            theirs = Before.of(self.row.mt, place.start)
            is_here = theirs.first == self.before.first or theirs.second == self.before.second
            if is_here and not place.is_inflected:
                yield theirs


class Mismatch(NamedTuple):
    word: str
    usual: str

    def __str__(self) -> str:
        return f"this user writes it after «{self.usual}», and not after «{self.word}»"


def find_uses(db: sqlite3.Connection, asker: Segment, term: str) -> list[Use]:
    """Return the newest first."""
    longest = max(regex.findall(r"\w+", term), key=len, default="")
    stem = longest[1 : max(len(longest) - 2, 3)] or longest
    return [
        Use(row, place, Before.of(row.pe, place.start))
        for row in latest_rows(db, asker, _MOST_ROWS, pe=f"*{stem}*").values()
        for place in Prose(row.pe, row.src, asker.language, term).find(term)
    ]


def article_for(
    mt: str, old: Place, new: str, uses: Sequence[Use], words: WordList | None
) -> Use | Mismatch | None:
    """Return a use whose article must come along, or what speaks against the one that is there."""
    here = Before.of(mt, old.start)
    uses = [use for use in uses if use.before.first]
    if not (here.first and uses):
        return None
    same = [use for use in uses if fold(use.place.text) == fold(new)]
    if made := next((use for use in same if use.replaced(old.text, here)), None):
        return None if made.before.first == here.first else made
    rivals = [use for use in uses if are_siblings(here.first, use.before.first, words)]
    in_place = [use for use in rivals if use in same and use.before.second == here.second]
    articles = {use.before.first for use in in_place}
    if len(articles) == 1 and here.first not in articles:
        is_article = min(len(here.first), len(*articles)) <= _LONGEST_ARTICLE
        return in_place[0] if is_article else Mismatch(here.first, *articles)
    if rivals and all(use.before.first != here.first for use in rivals):
        return Mismatch(here.first, rivals[0].before.first)
    # An adjective may stand between.
    seen = {word for use in uses for word in use.before[:2] if word}
    if len(here.first) > _LONGEST_ARTICLE and here.second and here.second not in seen:
        usual = sorted(
            u.before.first for u in uses if are_siblings(here.second, u.before.first, words)
        )
        return Mismatch(here.second, usual[0]) if usual else None
    return None


def article_edits(mt: str, at: int, use: Use, dotless: bool) -> tuple[Edit, ...]:
    """Put the article of `use` for that of the term which starts `at`."""
    start = Before.of(mt, at).start
    article = uncapitalise(use.row.pe[use.before.start : use.place.start], dotless)
    if mt[start].isupper():
        article = upper(article, dotless) if mt.isupper() else capitalise(article, dotless)
    return edits_between(mt[start:at], article, start)


def breaks_elision(mt: str, old: Place, new: str) -> bool:
    """Say whether a word such as l' would come to stand before a consonant."""
    is_elided = _AFTER_ELISION(mt, old.start) and _OPENS_SOFTLY(normalize("NFD", old.text))
    return bool(is_elided and not _OPENS_SOFTLY(normalize("NFD", new)))


def are_siblings(one: str, other: str, words: WordList | None) -> bool:
    """Without a list, or for an elided word such as l', go by their looks."""
    if words and words.are_forms(one, other):
        return True
    if words and words.knows(one) and words.knows(other) and min(len(one), len(other)) > 1:
        return False
    shared = Prefix.similarity(one, other)
    return shared > 0 and max(len(one), len(other)) - shared <= 2
