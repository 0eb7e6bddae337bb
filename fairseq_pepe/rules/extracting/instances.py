"""The words that a rule changed in one post-edit, which tell a person more than its pattern.

The rule "#… → … …" was taken where "Bis 128GB frei" became "Bis 128 GB frei". Its instance there
is "128GB" and "128 GB".
"""

from fairseq_pepe.rules.extracting.windows import find_blocks, find_windows
from fairseq_pepe.rules.rule import Rule, rules_for
from fairseq_pepe.rules.units import Unit, read_text
from fairseq_pepe.text.segments import Triplet


def find_instance(rule: Rule, triplet: Triplet) -> tuple[str, str] | None:
    """A change from or to marks alone comes with the word on each side."""
    mt, pe = read_text(triplet.mt), read_text(triplet.pe)
    for window, _ in find_windows(mt, pe, find_blocks(mt, pe)):
        if any(rule == other for _, other in rules_for(mt, pe, window)):
            start, end, new_start, new_end, _ = window
            old, new = mt.units[start:end], pe.units[new_start:new_end]
            if not all(any(map(str.isalnum, _spelled(side))) for side in (old, new)):
                # Both sides take mt's neighbours, since another rule may have changed those too.
                left, right = mt.units[start - 1 : start], mt.units[end : end + 1]
                old, new = left + old + right, left + new + right
            return _spelled(old), _spelled(new)
    return None


def _spelled(units: list[Unit]) -> str:
    return "".join(gap + word for gap, word in units).strip()
