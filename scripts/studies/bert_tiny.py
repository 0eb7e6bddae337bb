"""Give BERT-Tiny (Turc et al. 2019) a small vocabulary of a table's own.

It has 2 layers and is 128 wide, so one core can give it thousands of updates. But its pieces are
English and lower-case. So pieces are learned from the train rows, and each starts from the vectors
of the old pieces that spell it: "▁Haus" from "ha" and "##us".
"""

import argparse
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer

from fairseq_pepe.corpus.backbone import describe_backbone, load_pretrained
from fairseq_pepe.corpus.vocabulary import learn_vocabulary
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.text.tokeniser import SPECIALS

COLUMNS = ("src", "mt", "pe")
NOISE = 0.5
"""In deviations of the old vectors. It tells apart pieces that differ only in case."""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("table", type=Path)
parser.add_argument("--pieces", type=int, default=1000)
parser.add_argument("--backbone", default="google/bert_uncased_L-2_H-128_A-2")
arguments = parser.parse_args()

rows = [row for row in read_rows([arguments.table], COLUMNS) if row.text("split") == "train"]
texts = sorted({row.text(column) for row in rows for column in COLUMNS})
old = describe_backbone(arguments.backbone)[1]
new = learn_vocabulary("sentencepiece", texts, arguments.pieces)
specials = {new.cls: old.cls, new.pad: old.pad, new.sep: old.sep, new.unk: old.unk}


def old_pieces(piece: int) -> list[int]:
    if piece in specials:
        return [specials[piece]]
    encode = old.encode if new.starts_word(piece) else old.encode_ending
    return [p for p in encode(new.spelling(piece).lower()) if p < old.backbone_size] or [old.unk]


torch.manual_seed(1)
model = load_pretrained(arguments.backbone)
vectors = model.get_input_embeddings().weight.detach()
table = torch.stack([vectors[old_pieces(piece)].mean(dim=0) for piece in range(new.backbone_size)])
table += NOISE * vectors.std(dim=0) * torch.randn_like(table)
model.set_input_embeddings(torch.nn.Embedding.from_pretrained(table))
model.config.update({"vocab_size": len(table), "pad_token_id": new.pad})
model.save_pretrained(arguments.folder)
transformers.PreTrainedTokenizerFast(
    tokenizer_object=Tokenizer.from_str(new.definition),
    **dict(zip(("bos_token", "pad_token", "eos_token", "unk_token"), SPECIALS, strict=True)),
).save_pretrained(arguments.folder)
print(f"{len(table):,} pieces and {model.num_parameters():,} parameters.")
