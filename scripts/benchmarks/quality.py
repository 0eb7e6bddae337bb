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
from pathlib import Path
from typing import Any

import psutil
from common import PEPE, ROOT

from fairseq_pepe import storage
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.formats.tables import tsv
from fairseq_pepe.metrics.scores import ter_counts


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


def score(model: Path, lines: list[list[str]], name: str, *flags: str) -> dict[str, Any]:
    table, edited = model.with_name(f"{name}.tsv"), model.with_name(f"{name}.ape.tsv")
    storage.write_text(table, tsv.format_lines([["user", "src", "mt", "pe"], *lines]))
    subprocess.run([PEPE, "edit", model, table, *flags, "-o", edited], check=True)
    scores = json.loads(subprocess.check_output([PEPE, "score", edited, "--json"]))
    saved = [
        ter_counts(row.text("mt"), row.text("pe"))[0]
        - ter_counts(row.text("ape"), row.text("pe"))[0]
        for row in read_rows([edited], ())
        if row.text("ape") != row.text("mt")
    ]
    return scores | {"better": sum(n > 0 for n in saved), "worse": sum(n < 0 for n in saved)}


def measure(table: Path, folder: Path, minutes: float | None) -> dict[str, Any]:
    """With no `minutes`, only learn. Two users are also scored swapped, and without the memory."""
    model = folder / "model"
    if not (folder / "training.json").exists():
        command = ["train", table, "-o", model, "--minutes", str(minutes)]
        cost = run(command if minutes else ["learn", model, table])
        storage.write_record(folder / "training.json", cost)
    rows = [row.triplet() for row in read_rows([table], ("split",)) if row.split() == "test"]
    lines = [[r.user, r.src, r.mt, r.pe] for r in rows]
    scores = {"test": score(model, lines, "test")}
    if minutes and len(users := sorted({row.user for row in rows})) == 2:
        other = dict(zip(users, reversed(users), strict=True))
        scores["swapped"] = score(model, [[other[user], *rest] for user, *rest in lines], "swapped")
        scores["network"] = score(model, lines, "network", "--no-memory")
    return storage.read_record(folder / "training.json") | {"scores": scores}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", help="such as cocoa.en-de")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--memory-alone", action="store_const", const=None, dest="minutes")
    parser.add_argument("--results", type=Path, default=ROOT / "benchmark-results")
    arguments = parser.parse_args()
    shared = Path(os.environ.get("PEPE_SHARED", ROOT.parent / "shared"))
    kind = f"{arguments.minutes:g}min" if arguments.minutes else "memory"
    folder = arguments.results / f"{arguments.set}.{kind}"
    if not (folder / "result.json").exists():
        result = measure(shared / "data" / f"{arguments.set}.tsv", folder, arguments.minutes)
        storage.write_record(folder / "result.json", result)
    result = storage.read_record(folder / "result.json")
    print("{}: {minutes:.1f} minutes, {peak_gb:.1f} GB".format(folder.name, **result))
    for name, scores in result["scores"].items():
        print(
            f"  {name}: TER {scores['mt']['ter']:.2f} to {scores['ape']['ter']:.2f}, "
            f"exact {scores['mt']['exact']:.1f}% to {scores['ape']['exact']:.1f}%, "
            f"{scores['better']} rows better and {scores['worse']} worse"
        )


if __name__ == "__main__":
    main()
