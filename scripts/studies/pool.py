"""Write the table of a first stage: a table's rows with no users, and rows that teach copying.

The papers' decoder learns to copy mt from a large corpus. From a few hundred sentences it learns
them by heart instead. So each added row has random words of the train rows as pe, and the same with
a few spoilt as mt. Many are short, and so is their src, since copying is first learned on those.
"""

import argparse
from pathlib import Path
from random import Random

from fairseq_pepe.corpus.noise import spoil
from fairseq_pepe.formats.table import Row, read_rows, write_rows

COLUMNS = ("src", "mt", "pe", "split")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", type=Path)
parser.add_argument("output", type=Path)
parser.add_argument("--added", type=int, default=100_000)
arguments = parser.parse_args()

rows = [row for row in read_rows([arguments.table], COLUMNS) if row.text("split") != "test"]
train, random = [row for row in rows if row.text("split") == "train"], Random(1)
words = [word for row in train for word in row.text("pe").split()]
lengths = [len(row.text("pe").split()) for row in random.choices(train, k=arguments.added)]
texts = [" ".join(random.choices(words, k=random.randint(1, length))) for length in lengths]
for mt, pe in zip(spoil(texts, 0.05, random), texts, strict=True):
    src = " ".join(random.choice(train).text("src").split()[: len(pe.split()) // 2])
    rows.append(Row("an added row", COLUMNS, (src, mt, pe, "train")))
write_rows(arguments.output, COLUMNS, rows)
