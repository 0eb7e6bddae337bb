"""Time one user's edits and learns as their history grows, beside a translation memory's look-up.

    python scripts/benchmarks/history.py TABLE... [--rows 200 20000 200000]

The tables' rows are shuffled. Where they are too few, more are made by joining halves of two. Every
size is timed on the same unseen rows, in a process of its own. Times are the processor's.
"""

import argparse
import json
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import regex
from common import PEPE, measure, read_triplets, write_triplets

from fairseq_pepe import PostEditor
from fairseq_pepe.text.segments import Triplet

TIMED_ROWS = 200


def history(rows: list[Triplet], size: int) -> list[Triplet]:
    def joined(one: str, other: str) -> str:
        head, tail = one.split(), other.split()
        return " ".join(head[: len(head) // 2] + tail[len(tail) // 2 :])

    choose = random.Random(1)
    pairs = (choose.sample(rows, 2) for _ in range(size - len(rows)))
    made = [
        Triplet("", joined(a.src, b.src), joined(a.mt, b.mt), joined(a.pe, b.pe)) for a, b in pairs
    ]
    return made + rows[:size]


def milliseconds(function: Callable[..., object], *arguments: object) -> float:
    """Count this thread alone, which is what a request waits for."""
    start = time.thread_time()
    function(*arguments)
    return 1000 * (time.thread_time() - start)


def time_requests(folder: Path) -> dict[str, float]:
    first, *rows = read_triplets(folder / "unseen.tsv")
    start = time.process_time()
    editor = PostEditor.load(folder / "model")
    editor.edit(first.src, first.mt)
    opened, edits, learns = time.process_time(), [], []
    for row in rows:
        edits.append(milliseconds(editor.edit, row.src, row.mt))
        learns.append(milliseconds(editor.learn, row.src, row.mt, row.pe))
    return {
        "open and edit once, ms": 1000 * (opened - start),
        "an edit and a learn, mean ms": 1000 * (time.process_time() - opened) / len(rows),
        "edit, median ms": statistics.median(edits),
        "edit, worst ms": max(edits),
        "learn, median ms": statistics.median(learns),
        "learn, worst ms": max(learns),
    }


def time_full_text_search(stored: list[Triplet], unseen: list[Triplet]) -> float:
    """Find the five best sources for each unseen one, by any of its words."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE memory USING fts5(src, pe UNINDEXED)")
    db.executemany("INSERT INTO memory VALUES (?, ?)", ((row.src, row.pe) for row in stored))

    def look_up(src: str) -> None:
        words = " OR ".join(f'"{word}"' for word in regex.findall(r"\w+", src)) or '""'
        db.execute("SELECT pe FROM memory(?) ORDER BY rank LIMIT 5", (words,)).fetchall()

    return statistics.median(milliseconds(look_up, row.src) for row in unseen)


def run(stored: list[Triplet], unseen: list[Triplet]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_triplets(folder / "unseen.tsv", unseen)
        table = write_triplets(folder / "stored.tsv", stored)
        learning = measure(PEPE, "learn", folder / "model", table, "--skip-slipped")
        editing = measure(sys.executable, __file__, "--time", folder)
    found, search = json.loads(editing.output), time_full_text_search(stored, unseen)
    return found | {
        "FTS5 look-up, median ms": search,
        "an edit, in FTS5 look-ups": found["edit, median ms"] / search,
        "import, s": learning.seconds,
        "peak while importing, MB": learning.megabytes,
        "peak while editing, MB": editing.megabytes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path, metavar="TABLE")
    parser.add_argument("--rows", nargs="+", type=int, default=[200, 20_000])
    parser.add_argument("--time", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.time:
        print(json.dumps(time_requests(arguments.time)))
        return
    by_source = {r.src: Triplet("", r.src, r.mt, r.pe) for r in read_triplets(*arguments.tables)}
    rows = random.Random(1).sample([*by_source.values()], len(by_source))
    unseen, rest = rows[: TIMED_ROWS + 1], rows[TIMED_ROWS + 1 :]
    results = [run(history(rest, size), unseen) for size in arguments.rows]
    print(f"{'rows':30}", *(f"{size:9,}" for size in arguments.rows), "  ratio")
    for name in results[0]:
        ratio = results[-1][name] / results[0][name]
        print(f"{name:30}", *(f"{result[name]:9.1f}" for result in results), f"{ratio:7.2f}")


if __name__ == "__main__":
    main()
