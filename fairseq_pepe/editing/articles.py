"""Seeing to it that a rule leaves no new noun after the old article.

A user has changed "Ein Wagen" to "Ein Auto", and has elsewhere written "Das Auto ist alt":

    Der Wagen steht dort.   Das Auto steht dort.
    Ich sehe den Wagen.     held back: "das" has stood before "Auto", and "den" never

Had they changed "der Benutzer" to "der Anwender", "den Benutzer" would follow: the article stayed.
"""

from collections.abc import Callable
from dataclasses import replace

from fairseq_pepe.proposers.terms.places import Place
from fairseq_pepe.proposers.terms.usage import (
    Before,
    Mismatch,
    Use,
    are_siblings,
    article_edits,
    article_for,
)
from fairseq_pepe.rules.agreement.bonds import is_inflection
from fairseq_pepe.rules.agreement.clauses import word_swaps
from fairseq_pepe.rules.spelling import Speller
from fairseq_pepe.text.capitals import has_dotless_i
from fairseq_pepe.text.proposals import Proposal, Status

_LONGEST_ARTICLE, _SHORTEST_NOUN = 5, 4
_MANY_TAKES = 5
"""After this many with no change of the word before, the rule is known to need none."""


def with_article(
    mt: str, proposal: Proposal, uses_of: Callable[[str], list[Use]], speller: Speller
) -> Proposal:
    """`uses_of` finds a word in the user's post-edits."""
    is_rule = proposal.record.rule and proposal.status is not Status.VETOED
    if not (is_rule and len(proposal.edits) == 1 and word_swaps(mt, proposal.edits)):
        return proposal
    (edit,) = proposal.edits
    old, article = mt[edit.start : edit.end], Before.of(mt, edit.start).first
    is_noun = len(old) >= _SHORTEST_NOUN and not is_inflection(old, edit.text, None)
    if not (is_noun and 0 < len(article) <= _LONGEST_ARTICLE):
        return proposal
    uses = uses_of(edit.text)
    if _needs_no_change(old, article, uses, speller, proposal.record.taken):
        return proposal
    place = Place(edit.start, edit.end, old, old, False, False)
    found = article_for(mt, place, edit.text, uses, speller.words)
    if isinstance(found, Mismatch):
        return proposal.vetoed(str(found))
    if found is None:
        return proposal
    edits = (*article_edits(mt, edit.start, found, has_dotless_i([mt])), edit)
    return replace(proposal, edits=edits, reason=f"{proposal.reason}, with its article")


def _needs_no_change(old: str, article: str, uses: list[Use], speller: Speller, takes: int) -> bool:
    """Say whether the user's own corrections of this word show that its article stays."""
    pairs = {(theirs.first, use.before.first) for use in uses for theirs in use.befores(old)}
    stayed = {before for before, after in pairs if before == after}
    if {use.before.first for use in uses} <= {"", article, *stayed}:
        return True  # Nothing could speak against it, so no word list need be opened.
    words = speller.words
    if any(one and new and are_siblings(one, new, words) for one, new in pairs if one != new):
        return False
    return takes >= _MANY_TAKES or any(w and are_siblings(w, article, words) for w in stayed)
