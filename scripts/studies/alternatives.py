"""What a user might try instead: a translation memory's matches, or an instruction model.

Both draw on the same user's post-edits, and write the rows back with a column `ape`.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from fairseq_pepe.formats.table import read_rows, write_rows
from fairseq_pepe.text.segments import Segment, Triplet

INSTRUCTION = (
    "You post-edit machine translation for one person. Make the corrections that this person "
    "makes, and no others. Answer with the corrected text alone."
)
SHOTS = 3
Editor = Callable[[Segment], str]


def matching(past: dict[str, list[Triplet]], least: float) -> Editor:
    """Take the post-edit of the most alike source, by word edit distance. The latest wins."""
    sources = {user: [row.src.split() for row in reversed(rows)] for user, rows in past.items()}

    def edit(segment: Segment) -> str:
        found = process.extractOne(
            segment.src.split(),
            sources.get(segment.user, []),
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=least,
        )
        return past[segment.user][-1 - found[2]].pe if found else segment.mt

    return edit


def prompting(past: dict[str, list[Triplet]], name: str) -> Editor:
    """Show the edits whose drafts are most alike as earlier turns of a chat, the nearest last."""
    import transformers

    tokeniser = transformers.AutoTokenizer.from_pretrained(name)
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")

    @cache
    def edits_of(user: str) -> dict[Triplet, list[str]]:
        return {row: row.mt.split() for row in past.get(user, []) if row.pe != row.mt}

    def edit(segment: Segment) -> str:
        nearest = process.extract(
            segment.mt.split(),
            edits_of(segment.user),
            scorer=Levenshtein.normalized_similarity,
            limit=SHOTS,
        )
        chat = [{"role": "system", "content": INSTRUCTION}]
        for *_, row in reversed(nearest):
            chat += [{"role": "user", "content": row.mt}, {"role": "assistant", "content": row.pe}]
        chat.append({"role": "user", "content": segment.mt})
        prompt = tokeniser.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        )
        limit = len(tokeniser.tokenize(segment.mt)) * 3 // 2 + 10
        # Drafting from the prompt gives greedy search's output in fewer passes.
        output = model.generate(**prompt, max_new_tokens=limit, prompt_lookup_num_tokens=10)
        answer = output[0, prompt["input_ids"].size(1) :]
        return " ".join(tokeniser.decode(answer, skip_special_tokens=True).split())

    return edit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("post_edits", nargs="+", type=Path)
    way = parser.add_mutually_exclusive_group(required=True)
    way.add_argument("--match", type=float, metavar="PERCENT", help="the least that is taken")
    way.add_argument("--model", help="a Hugging Face chat model")
    arguments = parser.parse_args()
    past = defaultdict(list)
    for row in read_rows(arguments.post_edits, ("src", "mt", "pe")):
        past[row.triplet().user].append(row.triplet())
    if arguments.model:
        edit = prompting(past, arguments.model)
    else:
        edit = matching(past, arguments.match / 100)
    rows = read_rows([arguments.input], ("src", "mt"))
    edited = (row.with_cell("ape", edit(row.segment())) for row in rows)
    write_rows(arguments.output, ("src", "mt", "ape"), edited)


if __name__ == "__main__":
    main()
