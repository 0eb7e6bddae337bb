"""Train on one set of post-edits and score its test rows, through the real commands.

    .venv/bin/python scripts/benchmark.py cocoa.en-de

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

from fairseq_pepe import storage
from fairseq_pepe.formats import tsv
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.metrics.scores import ter_counts

ROOT = Path(__file__).resolve().parents[1]
PEPE = Path(sys.executable).with_name("pepe")


def train(table: Path, model: Path, minutes: float) -> dict[str, float]:
    """Run `pepe train`, sampling the resident memory of it and its children together."""
    start, peak = time.monotonic(), 0
    process = psutil.Popen([PEPE, "train", table, "-o", model, "--minutes", str(minutes)])
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.2)
    if process.returncode:
        sys.exit(process.returncode)
    return {"minutes": (time.monotonic() - start) / 60, "peak_gb": peak / 1e9}


def score(model: Path, lines: list[list[str]], name: str) -> dict[str, Any]:
    table, edited = model.with_name(f"{name}.tsv"), model.with_name(f"{name}.ape.tsv")
    storage.write_text(table, tsv.format_lines([["user", "src", "mt", "pe"], *lines]))
    subprocess.run([PEPE, "edit", model, table, "--no-memory", "-o", edited], check=True)
    scores = json.loads(subprocess.check_output([PEPE, "score", edited, "--json"]))
    saved = [
        ter_counts(row.text("mt"), row.text("pe"))[0]
        - ter_counts(row.text("ape"), row.text("pe"))[0]
        for row in read_rows([edited], ())
        if row.text("ape") != row.text("mt")
    ]
    return scores | {"better": sum(n > 0 for n in saved), "worse": sum(n < 0 for n in saved)}


def measure(table: Path, folder: Path, minutes: float) -> dict[str, Any]:
    model = folder / "model"
    if not (folder / "training.json").exists():
        storage.write_record(folder / "training.json", train(table, model, minutes))
    rows = [row.triplet() for row in read_rows([table], ("split",)) if row.split() == "test"]
    result = storage.read_record(folder / "training.json")
    result["test"] = score(model, [[r.user, r.src, r.mt, r.pe] for r in rows], "test")
    if len(users := sorted({row.user for row in rows})) == 2:
        other = dict(zip(users, reversed(users), strict=True))
        result["swapped"] = score(model, [[other[r.user], r.src, r.mt, r.pe] for r in rows], "swap")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", help="such as cocoa.en-de")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--results", type=Path, default=ROOT / "benchmark-results")
    arguments = parser.parse_args()
    shared = Path(os.environ.get("PEPE_SHARED", ROOT.parent / "shared"))
    folder = arguments.results / f"{arguments.set}.{arguments.minutes:g}min"
    if not (folder / "result.json").exists():
        result = measure(shared / "data" / f"{arguments.set}.tsv", folder, arguments.minutes)
        storage.write_record(folder / "result.json", result)
    result = storage.read_record(folder / "result.json")
    test = result["test"]
    figures = [
        *(
            "{} TER {ter:.2f}, exact {exact:.1f}%".format(name, **test[name])
            for name in ("mt", "ape")
        ),
        "{better} rows better, {worse} worse".format(**test),
        *(
            [f"users swapped TER {result['swapped']['ape']['ter']:.2f}"]
            if "swapped" in result
            else []
        ),
        "{minutes:.1f} minutes, {peak_gb:.1f} GB".format(**result),
    ]
    print(f"{arguments.set}: {'; '.join(figures)}")


if __name__ == "__main__":
    main()
