"""Time the memory alone, at 20,000 stored triplets and at 200,000.

    .venv/bin/python scripts/benchmarks/users.py TABLE...

Each made-up user gets 200 consecutive rows of one table, and the file interleaves the users.
`learn` and `edit` are timed on rows that the user has not seen, with the users taking
turns. Run nothing else meanwhile.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fairseq_pepe import PostEditor, storage
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.formats.tables import tsv

PEPE = Path(sys.executable).with_name("pepe")
ROWS_PER_USER, REQUESTS = 200, 500


def write_tables(tables: list[Path], users: int, folder: Path) -> None:
    pools = [[row.triplet() for row in read_rows([table], ("src", "mt", "pe"))] for table in tables]
    choose, size = random.Random(1), ROWS_PER_USER + 2 * REQUESTS // users + 2
    pools = [list({row.src: row for row in pool}.values()) for pool in pools]
    pools = [pool for pool in pools if len(pool) > size]
    lines = []
    for user in range(users):
        pool = pools[user % len(pools)]
        start = choose.randrange(len(pool) - size)
        lines.append([(f"user{user}", r.src, r.mt, r.pe) for r in pool[start : start + size]])
    mixed = [line for turn in zip(*lines, strict=True) for line in turn]
    stored, unseen = mixed[: users * ROWS_PER_USER], mixed[users * ROWS_PER_USER :]
    for name, part in (("stored", stored), ("unseen", unseen[: 2 * REQUESTS])):
        header = ("user", "src", "mt", "pe")
        storage.write_text(folder / f"{name}.tsv", tsv.format_lines([header, *part]))


def time_requests(folder: Path) -> None:
    """Run in a process of its own, whose memory is then the post-editor's alone."""
    rows = [row.triplet() for row in read_rows([folder / "unseen.tsv"], ())]
    editor = PostEditor.load(folder / "model")
    times: dict[str, list[float]] = {"edit": [], "learn": []}
    for row in rows[:REQUESTS]:
        start = time.perf_counter()
        editor.edit(row.src, row.mt, user=row.user)
        times["edit"].append(time.perf_counter() - start)
    for row in rows[REQUESTS:]:
        start = time.perf_counter()
        editor.learn(row.src, row.mt, row.pe, user=row.user)
        times["learn"].append(time.perf_counter() - start)
    result = {"editor MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3}
    for name, seconds in times.items():
        result[f"{name}, median ms"] = 1000 * statistics.median(seconds)
        result[f"{name}, 99th percentile ms"] = 1000 * statistics.quantiles(seconds, n=100)[-1]
    print(json.dumps(result))


def measure(tables: list[Path], users: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = folder / "model"
        write_tables(tables, users, folder)
        start = time.perf_counter()
        subprocess.run([PEPE, "learn", model, folder / "stored.tsv"], check=True, stdout=sys.stderr)
        result = {
            "import, rows a second": users * ROWS_PER_USER / (time.perf_counter() - start),
            "import MB": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3,
            "file MB": sum(file.stat().st_size for file in model.iterdir()) / 1e6,
        }
        one_row = (folder / "unseen.tsv").read_text("utf-8").split("\n")[:2]
        storage.write_text(folder / "one.tsv", "\n".join(one_row))
        start = time.perf_counter()
        subprocess.check_output([PEPE, "edit", model, folder / "one.tsv"])
        result["start to first edit, s"] = time.perf_counter() - start
        timing = subprocess.check_output([sys.executable, __file__, "--time", folder])
        return result | json.loads(timing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path, metavar="TABLE")
    parser.add_argument("--users", nargs="+", type=int, default=[100, 1000])
    parser.add_argument("--time", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.time:
        time_requests(arguments.time)
        return
    results = [measure(arguments.tables, users) for users in arguments.users]
    print(
        f"{'triplets':28}", *(f"{ROWS_PER_USER * users:9,}" for users in arguments.users), "  ratio"
    )
    for name in results[0]:
        ratio = results[-1][name] / results[0][name]
        print(f"{name:28}", *(f"{result[name]:9.1f}" for result in results), f"{ratio:7.2f}")


if __name__ == "__main__":
    main()
