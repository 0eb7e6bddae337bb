"""Changing case, also in the alphabets that pair i with İ, and ı with I."""

from collections.abc import Sequence

import regex

from fairseq_pepe.text.languages import is_language

_DOTLESS_LANGUAGES = ("tr", "az")
"""Those that Unicode's SpecialCasing.txt names."""
_LEAST_SHARE = 0.2
has_inner_capital = regex.compile(r"\p{L}+\p{Lu}").match
"""Such a word, as iPhone or URL, is spelled alike wherever it stands."""


def has_dotless_i(texts: Sequence[str], language: str = "") -> bool:
    """Go by the language or else by the texts, in which a rare İstanbul shows nothing."""
    if language:
        return any(is_language(language, name) for name in _DOTLESS_LANGUAGES)
    showing = sum("ı" in text or "İ" in text for text in texts)
    return showing > 0 and showing >= _LEAST_SHARE * len(texts)


def upper(text: str, dotless: bool) -> str:
    return (text.replace("i", "İ") if dotless else text).upper()


def capitalise(text: str, dotless: bool) -> str:
    if has_inner_capital(text):
        return text
    return ("İ" if dotless and text[:1] == "i" else text[:1].title()) + text[1:]


def uncapitalise(text: str, dotless: bool) -> str:
    initial = {"İ": "i", "I": "ı" if dotless else "i"}.get(text[:1]) or text[:1].lower()
    return initial + text[1:]
