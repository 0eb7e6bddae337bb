"""Train on one set of post-edits and score its test rows, through the real commands.

    python scripts/benchmarks/quality.py cocoa.en-de [--minutes N | --memory-alone]

A set is SET.tsv in $PEPE_SHARED/data (default ../shared/data), with a `split` column. Each result
is saved as it comes, and a set that has one is not run again. Run nothing else meanwhile.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from common import PEPE, ROOT, write_triplets

from fairseq_pepe import storage
from fairseq_pepe.formats.rows import Row
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.metrics.effort import effort, total
from fairseq_pepe.text.segments import Triplet
from fairseq_pepe.text.words import WORD


def run(command: list[Any]) -> dict[str, float]:
    """Run `pepe`, sampling the resident memory of it and its children together."""
    start, peak = time.monotonic(), 0
    process = psutil.Popen([PEPE, *command])
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.2)
    if process.returncode:
        sys.exit(process.returncode)
    return {"minutes": (time.monotonic() - start) / 60, "peak_gb": peak / 1e9}


def score(model: Path, rows: list[Triplet], name: str, *flags: str) -> dict[str, Any]:
    table, edited = model.with_name(f"{name}.tsv"), model.with_name(f"{name}.ape.tsv")
    write_triplets(table, rows)
    subprocess.run([PEPE, "edit", model, table, *flags, "-o", edited], check=True)
    scores = json.loads(subprocess.check_output([PEPE, "score", edited, "--json"]))
    work = total(effort(*map(row.text, ("mt", "ape", "pe"))) for row in read_rows([edited], ()))
    return scores | {"better": work.better, "worse": work.worse}


def count_invented(table: Path, edited: Path, dictionary: str) -> int:
    """Count the rows with a word that Hunspell rejects, and no learned row or their own has."""

    def words(row: Row) -> set[str]:
        return {word for name in ("src", "mt", "pe") for word in WORD.findall(row.text(name))}

    known = set().union(*(words(row) for row in read_rows([table], ()) if row.split() != "test"))
    new = [{*WORD.findall(row.text("ape"))} - words(row) - known for row in read_rows([edited], ())]
    command = ["hunspell", "-i", "utf-8", "-d", dictionary, "-l"]
    rejected = subprocess.check_output(
        command, input="\n".join(set().union(*new)), encoding="utf-8"
    )
    return sum(not own.isdisjoint(rejected.split()) for own in new)


def measure(table: Path, folder: Path, minutes: float | None) -> dict[str, Any]:
    """With no `minutes`, only learn. Two users are also scored swapped, and without the memory."""
    model = folder / "model"
    if not (folder / "training.json").exists():
        command = ["train", table, "-o", model, "--minutes", str(minutes)]
        cost = run(command if minutes else ["learn", model, table])
        storage.write_record(folder / "training.json", cost)
    rows = [row.triplet() for row in read_rows([table], ("split",)) if row.split() == "test"]
    scores = {"test": score(model, rows, "test")}
    if minutes and len(users := sorted({row.user for row in rows})) == 2:
        other = dict(zip(users, reversed(users), strict=True))
        scores["swapped"] = score(
            model, [replace(row, user=other[row.user]) for row in rows], "swapped"
        )
        scores["network"] = score(model, rows, "network", "--no-memory")
    return storage.read_record(folder / "training.json") | {"scores": scores}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", help="such as cocoa.en-de")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--memory-alone", action="store_const", const=None, dest="minutes")
    parser.add_argument(
        "--hunspell", metavar="DICTIONARY", help="count invented words, as by de_DE"
    )
    parser.add_argument("--results", type=Path, default=ROOT / "benchmark-results")
    arguments = parser.parse_args()
    shared = Path(os.environ.get("PEPE_SHARED", ROOT.parent / "shared"))
    kind = f"{arguments.minutes:g}min" if arguments.minutes else "memory"
    folder = arguments.results / f"{arguments.set}.{kind}"
    table = shared / "data" / f"{arguments.set}.tsv"
    if not (folder / "result.json").exists():
        result = measure(table, folder, arguments.minutes)
        storage.write_record(folder / "result.json", result)
    result = storage.read_record(folder / "result.json")
    print("{}: {minutes:.1f} minutes, {peak_gb:.1f} GB".format(folder.name, **result))
    for name, scores in result["scores"].items():
        segments = scores["segments"]
        print(
            f"  {name}: TER {scores['mt']['ter']:.2f} to {scores['ape']['ter']:.2f}, "
            f"saved {scores['saved']:.1f}%, {segments['clean']} of {segments['changed']} clean, "
            f"{scores['better']} rows better and {scores['worse']} worse"
        )
        if arguments.hunspell:
            invented = count_invented(table, folder / f"{name}.ape.tsv", arguments.hunspell)
            print(f"    {invented} with an invented word")


if __name__ == "__main__":
    main()
