"""Whether a word that an edit would make up is a real one, and mending it if it is nearly so.

The rule "…en Sie" -> "…st du" makes up a word from each verb that it meets:

    lernen -> lernst   the word list has it
    können -> könnst   it has not. The only form that differs in one letter of the stem is
                       kannst, so it is mended to that
    Garten -> Gartst   no form of Garten is that near, so it is unreal
    zappen -> zappst   the list knows neither word, so it is a guess

A language with no list has only the user's own words, and guesses.
"""

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import cached_property, lru_cache

from rapidfuzz.distance import Prefix

from fairseq_pepe.text.segments import Segment
from fairseq_pepe.text.words import WORD, WordList, plain, word_list

NO_WORD = "it would write a word that is not known to exist"
_LAST_LETTERS = 4
"""Only this many of a stem's last letters are searched for a mistake."""


class Spelling(IntEnum):
    WRITTEN = 0
    """The user has written it, or it stands in this segment."""
    LISTED = 1
    MENDED = 2
    GUESSED_STEM = 3
    """The user has written its stem, and it keeps the ending of the word that it replaces."""
    GUESSED_ENDING = 4
    ANOTHER_WORD = 5
    """It is listed, but as no form of the word that it was made from."""
    UNREAL = 6


class Speller:
    def __init__(self, segment: Segment, has_written: Callable[[str], bool]) -> None:
        self._segment, self._has_written = segment, has_written

    @cached_property
    def words(self) -> WordList | None:
        return word_list(self._segment.language, self._segment.mt)

    def is_written(self, word: str) -> bool:
        spellings = {word, word.lower(), word.capitalize()}
        return not spellings.isdisjoint(self._at_hand) or any(map(self._has_written, spellings))

    def is_real(self, word: str) -> bool:
        return self.is_written(word) or bool(self.words and self.words.knows(word))

    def inflected(self, old: str, word: str) -> str | None:
        """Return `word` if it is surely a form of `old`, or else the form that it clearly means."""
        words = self.words
        if not (words and words.knows(old)):
            return word if self.is_written(word) else None
        # A list gives a form one lemma, so "vive" and "vives" need not share theirs.
        if words.are_forms(old, word) or (word.startswith(old) and words.knows(word)):
            return word
        return self._choose(old, _near_forms(words, plain(old), plain(word)))

    def with_new_stem(self, stem: str, word: str) -> Spelling:
        """Judge `word`, which is a stem that the user has written and another word's ending."""
        if self.is_written(word):
            return Spelling.WRITTEN
        if self.words and self.words.knows(word):
            return Spelling.LISTED
        return Spelling.UNREAL if self.words and self.words.knows(stem) else Spelling.GUESSED_STEM

    def with_new_ending(self, old: str, word: str, *, mend: bool = True) -> tuple[str, Spelling]:
        """Judge `word`, which is meant as another form of `old`. Return it as it should be."""
        if self.is_written(word):
            return word, Spelling.WRITTEN
        words = self.words
        if not (words and words.knows(old)):
            return word, Spelling.LISTED if words and words.knows(word) else Spelling.GUESSED_ENDING
        if words.are_forms(old, word):
            return word, Spelling.LISTED
        if mended := mend and self.inflected(old, word):
            return mended, Spelling.LISTED if mended == word else Spelling.MENDED
        return word, Spelling.ANOTHER_WORD if words.knows(word) else Spelling.UNREAL

    def _choose(self, old: str, forms: tuple[str, ...]) -> str | None:
        """Take the only form, or the only one that the user's own text speaks for."""
        if len(forms) > 1:
            forms = tuple(filter(self.is_written, forms)) or tuple(
                form for form in forms if self._has_written_stem(old, form)
            )
        return forms[0] if len(forms) == 1 else None

    def _has_written_stem(self, old: str, form: str) -> bool:
        """Say whether the user has written a form that departs from `old` where `form` does."""
        departs = Prefix.similarity(old, form) + 1
        stems = [form[:end] for end in range(max(departs, len(form) - 3), len(form))]
        near = (stem + letter for stem in stems for letter in ("", *{*old, *form}))
        return any(
            self.is_written(word) and self.words and self.words.are_forms(old, word)
            for word in near
        )

    @cached_property
    def _at_hand(self) -> set[str]:
        return set(WORD.findall(f"{self._segment.src} {self._segment.mt}"))


@lru_cache(1 << 12)
def _near_forms(words: WordList, old: str, wrong: str) -> tuple[str, ...]:
    """List the forms of `old` that lie one letter from `wrong`, or else its dictionary form."""
    shared = Prefix.similarity(old, wrong)
    old_ending, new_ending = old[shared:], wrong[shared:]

    def belongs_to_another(form: str) -> bool:
        """Since "gaben" would become "gabst", that is not the form for "geben"."""
        source = form.removesuffix(new_ending) + old_ending
        return form.endswith(new_ending) and source != old and words.are_forms(source, old)

    def forms(tried: Iterable[str]) -> tuple[str, ...]:
        real = (form for form in {*tried} - {old} if words.are_forms(form, old))
        return tuple(sorted(form for form in real if not belongs_to_another(form)))

    lemmas = (old[0] + lemma[1:] for lemma in words.lemmas(old) if lemma[0] == old[0].lower())
    return forms(_one_letter_from(wrong, shared, words.letters)) or forms(
        lemma for lemma in lemmas if lemma.endswith(new_ending) and not old.endswith(new_ending)
    )


def _one_letter_from(word: str, stem: int, letters: str) -> Iterator[str]:
    """Drop, change or add a letter within the first `stem` letters, other than the very first."""
    for place in range(max(stem - _LAST_LETTERS, 1), stem):
        head, tail = word[:place], word[place:]
        yield from (head + letter + tail for letter in letters)
        # Another last letter would rather be a part of another ending.
        changes = ("", *letters) if place < stem - 1 else ("",)
        yield from (head + letter + tail[1:] for letter in changes if tail[1:])
