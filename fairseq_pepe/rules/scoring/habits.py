"""Plain habits, which are followed from the first corrections, and what a rule must never do."""

from enum import IntEnum

import numpy as np
import regex

from fairseq_pepe.rules.counting.arrays import Flags, Ints
from fairseq_pepe.rules.counting.chances import IN_A_ROW
from fairseq_pepe.rules.counting.contexts import ANYWHERE, CORES, LEFT, RIGHT
from fairseq_pepe.rules.counting.evidence import Evidence
from fairseq_pepe.rules.counting.experience import Experience
from fairseq_pepe.rules.extracting.windows import Company, are_forms
from fairseq_pepe.rules.rule import SHAPES
from fairseq_pepe.rules.scoring.candidates import Candidate
from fairseq_pepe.rules.scoring.cues import src_supports
from fairseq_pepe.rules.scoring.overreach import overreach
from fairseq_pepe.rules.units import CAPITAL, ENDS, GRAPHEME, PADDING, SMALL, View
from fairseq_pepe.text.diffs import is_whole_katakana

_SLIGHT_WORD, _LONGEST_TERM = 5, 3
_LATELY, _USUAL_ODDS = 20, 2.5
_LEANING_SHARE = 1 / 3
_LEANS = [list(Company).index(side) for side in (Company.LEANS_LEFT, Company.LEANS_RIGHT)]


class Habit(IntEnum):
    """A record that anyone would call a habit. Each user's own rows show how far to trust it."""

    NONE = 0
    ONCE, TWICE, ALWAYS = 1, 2, 3
    """Taken at every chance so far."""
    USUALLY = 4
    """A term that was taken at most of its chances, or at the last three."""
    JUST_NOW = 5
    """A change of words, taken at the last three chances and lately, whatever came before."""


def habit(candidate: Candidate, evidence: Evidence, row: int, now: int) -> Habit:
    took, met = int(evidence.took[row, ANYWHERE]), int(evidence.met[row, ANYWHERE])
    if took == 1 and not _is_plain(candidate, evidence.company[row]):
        return Habit.NONE
    needed, against = (
        _takes_needed(candidate, evidence.shape[row]),
        met - took + evidence.reversed[row],
    )
    is_unopposed = took >= needed and against <= 0
    # A rule that was taken now and then all along has its streaks by chance.
    is_streak = evidence.streak[row] >= max(IN_A_ROW, took - 1) and (needed == 1 or is_unopposed)
    if is_streak and _changes_a_word(candidate) and now - evidence.took_in[row, 0] <= _LATELY:
        return Habit.JUST_NOW
    if is_unopposed:
        return Habit(min(took, Habit.ALWAYS))
    is_usual = needed == 1 and took >= max(IN_A_ROW, _USUAL_ODDS * against)
    return Habit.USUALLY if is_streak or is_usual else Habit.NONE


def _changes_a_word(candidate: Candidate) -> bool:
    """Marks and capitals have so many chances that some runs of three are luck."""
    dropped, added = ({w.casefold() for w in words if w.isalpha()} for words in candidate.words)
    return dropped != added


def _is_plain(candidate: Candidate, company: Ints) -> bool:
    """One example can show a term, but not that a piece of a longer rewrite is a habit."""
    dropped, added = (sum(map(_is_spaced_word, words)) for words in candidate.words)
    return not (dropped or added) or (max(dropped, added) <= _LONGEST_TERM and not company.any())


def _is_spaced_word(word: str) -> bool:
    return len(word) > 1 and word.isalpha()


def _takes_needed(candidate: Candidate, shape: int) -> int:
    """A term, a mark or a number's format shows in one edit. Grammar takes more."""
    dropped, added = ([word for word in words if word.isalpha()] for words in candidate.words)
    if len(dropped) == len(added) == 1 == candidate.end - candidate.start:
        (old,), (new,) = dropped, added
        if max(len(old), len(new)) <= _SLIGHT_WORD and are_forms(old, new):
            return IN_A_ROW
    if not (dropped or added) and candidate.end >= len(candidate.text.units) - PADDING:
        return 1  # A final mark follows any word.
    is_open = any(view in ENDS for view in SHAPES[shape]) or (
        (SMALL in candidate.rule.old or CAPITAL in candidate.rule.old) and any(candidate.words)
    )
    return 2 if is_open or bool(dropped) != bool(added) else 1


def leaning(evidence: Evidence) -> Flags:
    """Say of each match whether a neighbour often changed with it, and this one may have to."""
    leans = evidence.company[:, _LEANS] >= _LEANING_SHARE * evidence.took[:, [ANYWHERE]]
    return np.asarray((leans & ~evidence.stands_alone).any(axis=1))


def objection(
    experience: Experience, candidate: Candidate, evidence: Evidence, row: int, src: str
) -> str:
    """Say why the edit would repeat itself, or would cut into another word."""
    if _is_there_already(candidate):
        return "its result is there already"
    took = evidence.took[row]
    shape, values = evidence.shape[row], candidate.text.values
    for context, place in zip((LEFT, RIGHT), candidate.start + CORES[shape], strict=True):
        is_inside = (values[place - 1][View.CLASS], values[place][View.SPACED_CLASS]) == (
            GRAPHEME,
        ) * 2
        if (
            is_inside
            and not took[context]
            and not src_supports(experience, evidence.took_in[row], src)
        ):
            return "neither src nor its neighbours show that it is a whole word here"
    if _cuts_katakana(candidate):
        return "it is part of a longer word here, and stands alone elsewhere in the segment"
    return overreach(experience, candidate, evidence, row, src)


def _cuts_katakana(candidate: Candidate) -> bool:
    """Where ログ stands alone, that is what src's "log" became, and not the end of カタログ."""
    text, (start, end) = candidate.text.text, candidate.span
    return not is_whole_katakana(text, start, end) and any(
        is_whole_katakana(text, *other.span())
        for other in regex.finditer(regex.escape(text[start:end]), text)
    )


def _is_there_already(candidate: Candidate) -> bool:
    """Say whether the edit only adds, and what it adds stands next to it in some form."""
    dropped, added = candidate.words
    if dropped or not added:
        return False
    units, start, end = candidate.text.units, candidate.start, candidate.end
    words = [word.casefold() for word in added if word.isalpha()]
    reach = len(words) + 1 if words else 1
    near = [
        word.casefold()
        for _, word in units[max(start - reach, 0) : start] + units[end : end + reach]
    ]
    if not words:
        return added <= {*near}
    return all(
        any(other == word or (len(word) > 3 and other.startswith(word[:-1])) for other in near)
        for word in words
    )
