"""Lines as running text: joined by a space, or by nothing in a script that has none."""

from itertools import pairwise

import regex

from fairseq_pepe.text.diffs import UNSPACED

_JOINS = regex.compile(rf"[{UNSPACED}\p{{Block=CJK_Symbols_And_Punctuation}}，！？：；]{{2}}")


def join_lines(lines: list[str]) -> str:
    return "".join(a + glue(a, b) for a, b in pairwise([*lines, ""]))


def glue(before: str, after: str) -> str:
    return "" if not (before and after) or _JOINS.fullmatch(before[-1] + after[0]) else " "
