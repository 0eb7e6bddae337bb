"""The cursor: the next piece of mt that the output has not yet used.

The copy-guided decoder writes a *script*: the post-edit's pieces, with a skip for each piece
of mt that it drops. Copying or skipping moves the cursor on by one and nothing else moves it,
so it cannot jump to a repeated word and lose a clause. Decoding a script ignores its skips.
"""

from collections.abc import Sequence
from typing import Any

from fairseq_pepe.search.endings import ending_between
from fairseq_pepe.text.diffs import differences
from fairseq_pepe.text.tokeniser import Tokeniser


def moves(written: Any, at_cursor: Any, skip: int) -> Any:
    """Say whether writing a piece moves the cursor. Takes ids, or arrays or tensors of them."""
    return (written == at_cursor) | (written == skip)


def write_script(tokeniser: Tokeniser, mt: Sequence[int], pe: Sequence[int]) -> list[int]:
    """Return the script that turns `mt` into `pe` and leaves the cursor at mt's end."""
    script: list[int] = []
    cursor = 0
    for piece, wanted in zip(pe, _cursors(tokeniser, mt, pe), strict=True):
        script += [tokeniser.skip] * (wanted - cursor) + [piece]
        cursor = max(cursor, wanted)
        cursor += cursor < len(mt) and moves(piece, mt[cursor], tokeniser.skip)
    return script + [tokeniser.skip] * (len(mt) - cursor)


def _cursors(tokeniser: Tokeniser, mt: Sequence[int], pe: Sequence[int]) -> list[int]:
    """Place the cursor for each piece of pe: on its copy, or just past the piece it replaces."""
    cursors: list[int] = []
    done = 0
    for i, j, k, m in differences(mt, pe):
        cursors += range(done, i)
        done = j
        # A new piece replaces one with the same stem if there is one, or else the next in line.
        anchors: dict[int, int] = {}
        free = i
        for new in range(k, m):
            stems = (old for old in range(free, j) if ending_between(tokeniser, mt[old], pe[new]))
            if (old := next(stems, None)) is not None:
                anchors[new], free = old, old + 1
        for new in range(k, m):
            limit = next((old for later, old in anchors.items() if later > new), j)
            i = anchors[new] + 1 if new in anchors else min(i + 1, limit)
            cursors.append(i)
    return cursors + list(range(done, len(mt)))
