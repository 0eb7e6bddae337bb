"""The network as a proposer of edits."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_pepe.search.greedy import greedy_search
from fairseq_pepe.search.sources import MARKERS, Source
from fairseq_pepe.text.chunks import Place, split_segment
from fairseq_pepe.text.diffs import edits_between
from fairseq_pepe.text.markup import unprotect
from fairseq_pepe.text.segments import Proposal, Segment

_BATCH_PIECES = 3000


class NetworkProposer:
    def __init__(self, checkpoint: Path) -> None:
        from fairseq_pepe.runtimes.torch_network import TorchRuntime  # Imports torch and fairseq.

        self._runtime = TorchRuntime(checkpoint)
        self.inventory = self._runtime.inventory

    def propose(
        self, segments: Sequence[Segment], voices: Sequence[str | None]
    ) -> list[list[Proposal]]:
        """Edit each segment as its voice would. It gets at most one proposal for each chunk."""
        tokeniser, window = self.inventory.tokeniser, self.inventory.window
        owners: list[tuple[int, Place]] = []
        sources = []
        for index, segment in enumerate(segments):
            user = self.inventory.user_row(voices[index])
            for chunk in split_segment(tokeniser, window, segment.src, segment.mt):
                owners.append((index, chunk.place))
                sources.append(Source(user, chunk.src, chunk.mt))
        proposals: list[list[Proposal]] = [[] for _ in segments]
        for number, pieces, score in sorted(self._rewrites(sources)):
            index, place = owners[number]
            before = segments[index].mt[place.start : place.end]
            after = unprotect(tokeniser.decode(pieces), place.markup).strip()
            if edits := edits_between(before, after, place.start):
                proposals[index].append(Proposal(edits, score, "network"))
        return proposals

    def _rewrites(self, sources: list[Source]) -> Iterator[tuple[int, list[int], float]]:
        """Yield each changed source's number, its output, and log p(output) - log p(mt)."""
        for numbers in _batches(sources):
            batch = [sources[number] for number in numbers]
            decoding = self._runtime.start(batch)
            found = greedy_search(decoding, batch, self.inventory.tokeniser.sep)
            rows = [
                row
                for row, best in enumerate(found)
                if best.finished and best.pieces != batch[row].mt
            ]
            if rows:
                for row, untouched in zip(
                    rows, decoding.score(rows, [batch[r].mt for r in rows]), strict=True
                ):
                    yield numbers[row], found[row].pieces, found[row].log_probability - untouched


def _batches(sources: list[Source]) -> Iterator[list[int]]:
    """Group sources of like length, so that little of a batch is padding."""
    batch: list[int] = []
    for length, number in sorted(
        (len(s.src) + len(s.mt) + MARKERS, number) for number, s in enumerate(sources)
    ):
        if batch and (len(batch) + 1) * length > _BATCH_PIECES:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch
