"""What the copy-guided decoder may write that it cannot copy."""

from collections import Counter
from collections.abc import Iterable

from fairseq_pepe.corpus.split_files import Example
from fairseq_pepe.search.cursor import moves, write_script
from fairseq_pepe.search.endings import Ending, ending_between
from fairseq_pepe.text.tokeniser import Tokeniser

_MOST_ENDINGS = 128
_LEAST_STEMS = 2


def count_outputs(
    tokeniser: Tokeniser, examples: Iterable[Example]
) -> tuple[list[str], list[Ending]]:
    """Return the pieces that post-edits add, and the changes of ending that recur across stems.

    A piece that only ever came from such a change is left out, so that the network learns the
    change, which carries over to other words, and not the piece.
    """
    added: set[tuple[int, Ending | None]] = set()
    for example in examples:
        mt, cursor, previous = [*example.mt, tokeniser.sep], 0, None
        for piece in write_script(tokeniser, example.mt, example.pe):
            if moves(piece, mt[cursor], tokeniser.skip):
                cursor += 1
            elif previous == tokeniser.skip:
                added.add((piece, ending_between(tokeniser, mt[cursor - 1], piece)))
            else:
                added.add((piece, None))
            previous = piece
    stems = Counter(sorted(ending for _, ending in added if ending))
    endings = [
        ending for ending, count in stems.most_common(_MOST_ENDINGS) if count >= _LEAST_STEMS
    ]
    pieces = sorted({piece for piece, ending in added if ending not in endings})
    return [tokeniser.pieces[piece] for piece in pieces], endings
