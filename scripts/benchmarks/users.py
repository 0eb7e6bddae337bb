"""Time the memory alone, at 20,000 stored triplets and at 200,000.

    python scripts/benchmarks/users.py TABLE...

Each made-up user gets 200 consecutive rows of one table, and the file interleaves the users.
`learn` and `edit` are timed on rows that the user has not seen, with the users taking
turns. Times are the processor's.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from common import PEPE, measure, read_triplets, write_triplets

from fairseq_pepe import PostEditor

ROWS_PER_USER, REQUESTS = 200, 500


def write_tables(tables: list[Path], users: int, folder: Path) -> None:
    pools = map(read_triplets, tables)
    choose, size = random.Random(1), ROWS_PER_USER + 2 * REQUESTS // users + 2
    pools = [list({row.src: row for row in pool}.values()) for pool in pools]
    pools = [pool for pool in pools if len(pool) > size]
    lines = []
    for user in range(users):
        pool = pools[user % len(pools)]
        start = choose.randrange(len(pool) - size)
        lines.append([replace(row, user=f"user{user}") for row in pool[start : start + size]])
    mixed = [line for turn in zip(*lines, strict=True) for line in turn]
    stored, unseen = mixed[: users * ROWS_PER_USER], mixed[users * ROWS_PER_USER :]
    write_triplets(folder / "stored.tsv", stored)
    write_triplets(folder / "unseen.tsv", unseen[: 2 * REQUESTS])
    write_triplets(folder / "one.tsv", unseen[:1])


def time_requests(folder: Path) -> None:
    """Run in a process of its own, whose memory is then the post-editor's alone."""
    rows = read_triplets(folder / "unseen.tsv")
    editor = PostEditor.load(folder / "model")
    times: dict[str, list[float]] = {"edit": [], "learn": []}
    for row in rows[:REQUESTS]:
        start = time.thread_time()
        editor.edit(row.src, row.mt, user=row.user)
        times["edit"].append(time.thread_time() - start)
    for row in rows[REQUESTS:]:
        start = time.thread_time()
        editor.learn(row.src, row.mt, row.pe, user=row.user)
        times["learn"].append(time.thread_time() - start)
    result = {}
    for name, seconds in times.items():
        result[f"{name}, median ms"] = 1000 * statistics.median(seconds)
        result[f"{name}, 99th percentile ms"] = 1000 * statistics.quantiles(seconds, n=100)[-1]
    print(json.dumps(result))


def run(tables: list[Path], users: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = folder / "model"
        write_tables(tables, users, folder)
        learning = measure(PEPE, "learn", model, folder / "stored.tsv")
        result = {
            "import, rows a second": users * ROWS_PER_USER / learning.seconds,
            "import MB": learning.megabytes,
            "file MB": sum(file.stat().st_size for file in model.iterdir()) / 1e6,
            "start to first edit, s": measure(PEPE, "edit", model, folder / "one.tsv").seconds,
        }
        timing = measure(sys.executable, __file__, "--time", folder)
        return result | {"editor MB": timing.megabytes} | json.loads(timing.output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path, metavar="TABLE")
    parser.add_argument("--users", nargs="+", type=int, default=[100, 1000])
    parser.add_argument("--time", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.time:
        time_requests(arguments.time)
        return
    results = [run(arguments.tables, users) for users in arguments.users]
    print(
        f"{'triplets':28}", *(f"{ROWS_PER_USER * users:9,}" for users in arguments.users), "  ratio"
    )
    for name in results[0]:
        ratio = results[-1][name] / results[0][name]
        print(f"{name:28}", *(f"{result[name]:9.1f}" for result in results), f"{ratio:7.2f}")


if __name__ == "__main__":
    main()
