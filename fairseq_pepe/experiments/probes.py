"""Steps that look inside data and networks, so that a report needs neither nor torch."""

from pathlib import Path
from typing import Any

import numpy as np

from fairseq_pepe.corpus.clusters import SourceEncoder, source_text
from fairseq_pepe.corpus.inventory import Inventory
from fairseq_pepe.corpus.split_files import SplitReader
from fairseq_pepe.errors import PepeError
from fairseq_pepe.experiments.actions import BEST, PREPARED

_POINTS, _PERPLEXITY = 1000, 30
_PIECES = 8


def map_sources(_: Path, *, data: Path, encoder: str | None) -> dict[str, Any]:
    """Place a sample of the train sources by t-SNE, with their users and clusters."""
    from sklearn.manifold import TSNE
    from sklearn.metrics import adjusted_mutual_info_score

    inventory, train = Inventory.load(data / PREPARED), SplitReader(data / PREPARED, "train")
    encoder = encoder or (inventory.backbone.name if inventory.backbone else None)
    if not (inventory.clusters and encoder):
        raise PepeError(f'{data}: it has no clusters to draw. Remove "map", or add --clusters.')
    sample = [train[row] for row in np.random.default_rng(1).permutation(len(train))[:_POINTS]]
    texts = [source_text(inventory, example) for example in sample]
    tsne = TSNE(perplexity=min(_PERPLEXITY, len(sample) / 3), random_state=1)
    places = tsne.fit_transform(SourceEncoder(encoder).first_vectors(texts))
    users, clusters = [e.user for e in sample], [e.cluster for e in sample]
    return {
        "places": places.astype(float).round(2).tolist(),
        "users": users,
        "clusters": clusters,
        "shared_information": float(adjusted_mutual_info_score(users, clusters)),
    }


def favoured_pieces(_: Path, *, model: Path, user_dir: str | None) -> dict[str, Any]:
    """List the pieces that each user's output bias raises most above the other users'."""
    from fairseq_pepe.compat import import_user_dir  # Imports torch and fairseq.
    from fairseq_pepe.models.checkpoints import load_network

    import_user_dir(user_dir)
    network = load_network(model / BEST)
    inventory, pieces = network.inventory, {}
    for name, table in network.state_dict().items():
        if name.endswith("user_bias.weight"):
            everything = inventory.tokeniser.pieces
            names = everything if table.shape[1] == len(everything) else inventory.output_pieces
            biases = table.float()
            others = (biases.sum(0) - biases) / max(len(biases) - 1, 1)
            for user, own, usual in zip(inventory.users, biases, others, strict=True):
                lead = (own - usual) * (own > 0)
                best = lead.topk(min(_PIECES, int((lead > 0).sum())))
                pieces[user] = [names[index] for index in best.indices.tolist()]
    return {"pieces": pieces}
