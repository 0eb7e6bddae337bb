"""The adversary's labels: a Gaussian mixture over a pretrained encoder's vectors of src."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairseq_pepe.corpus.backbone import load_pretrained
from fairseq_pepe.corpus.inventory import Inventory
from fairseq_pepe.corpus.split_files import SplitReader

PAPER_CLUSTERS = 10
_SAMPLE = 10_000
_BATCH, _BLOCK = 32, 4096


def label_clusters(
    inventory: Inventory, splits: dict[str, SplitReader], seed: int
) -> dict[str, NDArray[np.int32]]:
    """Fit the mixture to a sample of the train split, and label every chunk of each split."""
    from sklearn.mixture import GaussianMixture  # Takes a second, and editing never needs it.

    encoder = load_pretrained(inventory.backbone.name)

    def vectors(split: SplitReader, rows: Sequence[int]) -> NDArray[np.float64]:
        return _first_vectors(encoder, inventory, [tuple(split[row].src) for row in rows])

    train = splits["train"]
    sample = np.sort(np.random.default_rng(seed).permutation(len(train))[:_SAMPLE]).tolist()
    # A full covariance in hundreds of dimensions is singular for any personal corpus.
    mixture = GaussianMixture(inventory.clusters, covariance_type="diag", random_state=seed)
    labels = {name: np.full(len(split), -1, np.int32) for name, split in splits.items()}
    labels["train"][sample] = mixture.fit_predict(vectors(train, sample))
    for name, split in splits.items():
        missing = np.flatnonzero(labels[name] < 0)
        for start in range(0, len(missing), _BLOCK):
            rows = missing[start : start + _BLOCK].tolist()
            labels[name][rows] = mixture.predict(vectors(split, rows))
    return labels


def _first_vectors(
    encoder: Any, inventory: Inventory, sources: list[tuple[int, ...]]
) -> NDArray[np.float64]:
    import torch

    tokeniser = inventory.tokeniser
    distinct = sorted(dict.fromkeys(sources), key=len)
    vectors: dict[tuple[int, ...], NDArray[np.float64]] = {}
    for start in range(0, len(distinct), _BATCH):
        batch = distinct[start : start + _BATCH]
        rows = [torch.tensor([tokeniser.cls, *source, tokeniser.sep]) for source in batch]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=tokeniser.pad)
        ids[ids >= tokeniser.backbone_size] = tokeniser.unk
        with torch.inference_mode():
            states = encoder(input_ids=ids, attention_mask=ids != tokeniser.pad).last_hidden_state
        vectors.update(zip(batch, states[:, 0].double().numpy(), strict=True))
    return np.stack([vectors[source] for source in sources])
