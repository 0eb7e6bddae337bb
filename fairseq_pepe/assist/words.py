"""The words and marks by which segments are looked up and completed."""

import re
import unicodedata

import regex

from fairseq_pepe.text.diffs import UNSPACED

LETTER = rf"[\w--[{UNSPACED}]]"
"""A character of a word in a script with spaces. It needs regex.V1."""
_WORD = regex.compile(rf"{LETTER}+|[^\s\x1c-\x1f]\p{{M}}*", regex.V1)
"""Those four separators are spaces to the standard library, and so must be here."""
_UNSPACED = regex.compile(rf"(?=\w)[{UNSPACED}]")
# Where both agree, the standard library is several times as fast.
_PLAIN_WORD = re.compile(r"\w+|\S")
_NOT_PLAIN = re.compile("[^\0-\xb1\xb4-\xb8\xba\xbb\xbf-\u024f\u0400-\u0481\u2010-\u203e]")


def split_words(text: str) -> list[str]:
    """In a script without spaces, each character is a word."""
    if _NOT_PLAIN.search(text):
        return _WORD.findall(unicodedata.normalize("NFC", text))
    return _PLAIN_WORD.findall(text)


def lower(text: str) -> str:
    """Lower each letter by itself, so that a word's start stays its start, and as long."""
    return text.replace("İ", "i").replace("Σ", "σ").lower()


def tidy(text: str) -> str:
    """Make texts equal that differ only in their spaces, or in how letters are composed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_unspaced(word: str) -> bool:
    return _UNSPACED.match(word) is not None
