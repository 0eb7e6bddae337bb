"""Cut a pretrained backbone down to its first layers and to the pieces that some tables need.

The papers' decoder scores every piece at every step, so a whole multilingual vocabulary would take
most of a short run. Only train rows choose the pieces. Other words are spelled in smaller ones.
"""

import argparse
import json
import unicodedata
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer

from fairseq_pepe.corpus.backbone import describe_backbone, load_pretrained
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.text.tokeniser import SPECIALS
from fairseq_pepe.training.stages import DEFAULT_BACKBONE

COLUMNS = ("src", "mt", "pe")


def script_of(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("tables", nargs="+", type=Path)
parser.add_argument("--layers", type=int, default=4)
arguments = parser.parse_args()

rows = [row for row in read_rows(arguments.tables, COLUMNS) if row.text("split") == "train"]
texts = {row.text(column) for row in rows for column in COLUMNS}
whole = describe_backbone(DEFAULT_BACKBONE)[1]
definition = json.loads(whole.definition)
vocabulary = definition["model"]["vocab"]
used = {whole.pieces[piece] for text in texts for piece in whole.encode(text)} | {*SPECIALS, "▁"}
scripts = {script_of(letter) for letter in set("".join(texts))}
kept = [
    index
    for index, (piece, _) in enumerate(vocabulary)
    if piece in used or (len(piece) == 1 and script_of(piece) in scripts)
]
definition["model"]["vocab"] = [vocabulary[index] for index in kept]
definition["added_tokens"] = [t for t in definition["added_tokens"] if t["content"] in SPECIALS]

model = load_pretrained(DEFAULT_BACKBONE)
model.set_input_embeddings(
    torch.nn.Embedding.from_pretrained(model.get_input_embeddings().weight[kept])
)
model.encoder.layer = model.encoder.layer[: arguments.layers]
model.config.update({"vocab_size": len(kept), "num_hidden_layers": arguments.layers})
model.half().save_pretrained(arguments.folder)
transformers.PreTrainedTokenizerFast(
    tokenizer_object=Tokenizer.from_str(json.dumps(definition)),
    **dict(zip(("bos_token", "pad_token", "eos_token", "unk_token"), SPECIALS, strict=True)),
).save_pretrained(arguments.folder)
print(f"{len(kept):,} pieces and {model.num_parameters():,} parameters.")
