"""The cursor: the next piece of mt that the output has not yet used.

The copy-guided decoder writes a *script*: the post-edit's pieces, with a skip for each piece
of mt that it drops. Copying or skipping moves the cursor on by one and nothing else moves it,
so it cannot jump to a repeated word and lose a clause. Decoding a script ignores its skips.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from fairseq_pepe.search.endings import find_inflections
from fairseq_pepe.text.diffs import differences
from fairseq_pepe.text.tokeniser import Tokeniser


def moves(written: Any, at_cursor: Any, skip: int) -> Any:
    """Say whether writing a piece moves the cursor. Takes ids, or arrays or tensors of them."""
    return (written == at_cursor) | (written == skip)


def follow_script(tokeniser: Tokeniser, mt: Sequence[int], script: Sequence[int]) -> list[int]:
    """Return the cursor before each piece of the script, and after its last."""
    cursors = [0]
    for piece in script:
        cursor = cursors[-1]
        cursors.append(cursor + (cursor < len(mt) and moves(piece, mt[cursor], tokeniser.skip)))
    return cursors


def write_script(tokeniser: Tokeniser, mt: Sequence[int], pe: Sequence[int]) -> list[int]:
    """Return a script that decodes as `pe` does and leaves the cursor at `mt`'s end."""
    script: list[int] = []
    cursor = 0
    for piece, wanted in _plan(tokeniser, mt, pe):
        script += [tokeniser.skip] * (wanted - cursor) + [piece]
        cursor = max(cursor, wanted)
        cursor += cursor < len(mt) and moves(piece, mt[cursor], tokeniser.skip)
    return script + [tokeniser.skip] * (len(mt) - cursor)


def _plan(tokeniser: Tokeniser, mt: Sequence[int], pe: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield each piece to write, and where the cursor should then stand."""
    i = k = 0
    for word in find_inflections(tokeniser, mt, pe):
        yield from _align(mt[i : word.old.start], pe[k : word.new.start], i)
        yield from ((mt[place], place) for place in word.old[: word.kept])
        yield from ((piece, word.old.stop) for piece in word.ending)
        i, k = word.old.stop, word.new.stop
    yield from _align(mt[i:], pe[k:], i)


def _align(mt: Sequence[int], pe: Sequence[int], offset: int) -> Iterator[tuple[int, int]]:
    """Put the cursor on a piece that is copied, and just past one that is replaced."""
    cursors: list[int] = []
    done = 0
    for i, j, k, m in differences(mt, pe):
        cursors += [*range(done, i), *(min(i + 1 + new, j) for new in range(m - k))]
        done = j
    cursors += range(done, len(mt))
    return zip(pe, (offset + cursor for cursor in cursors), strict=True)
