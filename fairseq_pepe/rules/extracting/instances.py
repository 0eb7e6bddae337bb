"""The words that a rule changed in one post-edit, which tell a person more than its pattern.

The rule "#… → … …" was taken where "Bis 128GB frei" became "Bis 128 GB frei". Its instance there
is "128GB" and "128 GB".
"""

from fairseq_pepe.rules.extracting.windows import find_blocks, find_windows
from fairseq_pepe.rules.rule import Rule, rules_for
from fairseq_pepe.rules.units import Text, read_text
from fairseq_pepe.text.segments import Triplet


def find_instance(rule: Rule, triplet: Triplet) -> tuple[str, str] | None:
    """A change of marks alone comes with the word on each side."""
    mt, pe = read_text(triplet.mt), read_text(triplet.pe)
    for window, _ in find_windows(mt, pe, find_blocks(mt, pe)):
        if any(rule == other for _, other in rules_for(mt, pe, window)):
            start, end, new_start, new_end, _ = window
            more = not any(map(str.isalnum, _spelled(mt, start, end)))
            return _spelled(mt, start - more, end + more), _spelled(
                pe, new_start - more, new_end + more
            )
    return None


def _spelled(text: Text, start: int, end: int) -> str:
    return "".join(gap + word for gap, word in text.units[start:end]).strip()
