"""What post-edits teach the copy-guided decoder that it may drop and write."""

from collections import Counter
from collections.abc import Iterable

from dataclasses import replace

from fairseq_pepe.corpus.inventory import Inventory
from fairseq_pepe.corpus.split_files import Example
from fairseq_pepe.search.cursor import moves, write_script
from fairseq_pepe.search.endings import Ending, ending_between

_MOST_ENDINGS = 128
_LEAST_STEMS = 2


def extend_inventory(inventory: Inventory, examples: Iterable[Example]) -> Inventory:
    """Add the pieces that post-edits drop and add, and changes of ending that recur across stems.

    A piece that only ever came from such a change is left out, so that the network learns the
    change, which carries over to other words, and not the piece.
    """
    tokeniser = inventory.tokeniser
    dropped: set[int] = set()
    added: set[tuple[int, Ending | None]] = set()
    for example in examples:
        mt, cursor, previous = [*example.mt, tokeniser.sep], 0, None
        for piece in write_script(tokeniser, example.mt, example.pe):
            if piece == tokeniser.skip:
                dropped.add(mt[cursor])
            if moves(piece, mt[cursor], tokeniser.skip):
                cursor += 1
            elif previous == tokeniser.skip:
                added.add((piece, ending_between(tokeniser, mt[cursor - 1], piece)))
            else:
                added.add((piece, None))
            previous = piece
    stems = Counter(sorted(ending for _, ending in added if ending))
    endings = [end for end, count in stems.most_common(_MOST_ENDINGS) if count >= _LEAST_STEMS]

    def extended(names: tuple[str, ...], pieces: set[int]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*names, *(tokeniser.pieces[p] for p in sorted(pieces))]))

    return replace(
        inventory,
        output_pieces=extended(inventory.output_pieces, {p for p, e in added if e not in endings}),
        dropped_pieces=extended(inventory.dropped_pieces, dropped),
        endings=tuple(dict.fromkeys([*inventory.endings, *endings])),
    )
