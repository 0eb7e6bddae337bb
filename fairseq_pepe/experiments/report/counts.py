"""Each segment's counts, kept in the work folder, since TER takes minutes on a failed system."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fairseq_pepe import storage
from fairseq_pepe.experiments.results import Comparison
from fairseq_pepe.metrics.scores import Scorer

_FORMAT = 1


@contextmanager
def remembered(scorer: Scorer, comparison: Comparison, folder: Path | None) -> Iterator[None]:
    """Give the scorer what was counted before, and keep what it counts in the block."""
    if folder is None:
        yield
        return
    references = [row.pe for row in comparison.rows]
    signatures = [scorer.signatures()[name] for name in ("ter", "bleu", "chrf")]
    key = hashlib.sha256(json.dumps([_FORMAT, signatures, references]).encode()).hexdigest()[:16]
    path = folder / f"{key}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):  # Then it is counted again.
        kept = storage.read_record(path)["counts"]
        scorer.counted |= {(text, reference): counts for text, reference, counts in kept}
    before = len(scorer.counted)
    yield
    if len(scorer.counted) > before:
        counts = [(*pair, counts) for pair, counts in scorer.counted.items()]
        with suppress(OSError):  # A report can be made of a folder that is read-only.
            storage.write_text(path, json.dumps({"format": _FORMAT, "counts": counts}))
