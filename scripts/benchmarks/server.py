"""Compare `pepe serve` under 16 clients with `pepe edit`, on loopback and within one run.

    python scripts/benchmarks/server.py FILE [--model MODEL]

FILE is a table of post-edits. Its first third is learned, unless MODEL is given, and the rest is
sent. Every measurement starts from a fresh copy of the model, and no segment is sent twice.
"""

import argparse
import http.client
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from fairseq_pepe import PostEditor
from fairseq_pepe.cli.common import open_memory
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.formats.tables import tsv
from fairseq_pepe.memory.learning import Correction, learn
from fairseq_pepe.text.segments import Triplet

CLIENTS, LEARN_EVERY, SIZES = 16, 10, (1, 20)
MOST_ROWS, MOST_SECONDS, BARE_SECONDS = 6000, 8, 3
PEPE = [sys.executable, "-c", "import sys, fairseq_pepe.cli.main as m; sys.exit(m.main())"]


def write_table(path: Path, rows: list[dict[str, str]]) -> Path:
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    path.write_text(tsv.format_lines(lines), encoding="utf-8")
    return path


def time_command(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([*PEPE, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def requests_of(rows: list[dict[str, str]], size: int) -> deque[tuple[str, list[dict[str, str]]]]:
    requests: deque[tuple[str, list[dict[str, str]]]] = deque()
    for number, start in enumerate(range(0, len(rows), size), 1):
        part = rows[start : start + size]
        unedited = [{name: row[name] for name in ("user", "src", "mt")} for row in part]
        requests.append(("edit", unedited) if number % LEARN_EVERY else ("learn", part))
    return requests


def load(port: int, rows: list[dict[str, str]], size: int) -> dict[str, float]:
    """Each client sends its next request as soon as it has the last one's answer."""
    requests, answers = requests_of(rows, size), []

    def client() -> None:
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as link, suppress(IndexError):
            while (sent := time.perf_counter()) < start + MOST_SECONDS:
                route, body = requests.popleft()
                headers = {"Content-Type": "application/json"}
                link.request("POST", f"/v1/{route}", json.dumps(body).encode(), headers)
                reply = link.getresponse()
                is_good = b'"fallback":true' not in reply.read() and reply.status == 200
                answers.append((is_good, len(body), time.perf_counter() - sent))

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        for running in [pool.submit(client) for _ in range(CLIENTS)]:
            running.result()
    outcomes, sizes, times = zip(*answers, strict=True)
    centiles = statistics.quantiles(times, n=100, method="inclusive")
    return {
        "speed": sum(sizes) / (time.perf_counter() - start),
        "p50": 1000 * centiles[49],
        "p99": 1000 * centiles[98],
        "errors": outcomes.count(False),
    }


def time_without_server(model: Path, rows: list[dict[str, str]], size: int) -> float:
    """Do the same work in rounds of a request a client, with no HTTP."""
    requests, done = list(requests_of(rows, size)), 0
    with closing(PostEditor.load(model)) as editor, open_memory(model) as store:
        start = time.perf_counter()
        while requests and time.perf_counter() < start + BARE_SECONDS:
            batch, requests = requests[:CLIENTS], requests[CLIENTS:]
            work = {"edit": [], "learn": []}
            for route, body in batch:
                work[route] += body
                done += len(body)
            learn(store, [Correction(Triplet(**row)) for row in work["learn"]])
            editor.edit_many((row["src"], row["mt"], row["user"]) for row in work["edit"])
        return done / (time.perf_counter() - start)


def time_server(model: Path, rows: list[dict[str, str]], size: int) -> dict[str, float]:
    log = model.with_suffix(".log")
    command = [*PEPE, "serve", model, "--port", "0", "--rate", "0"]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as server:
        try:
            while not (port := re.search(r":(\d+)/ until", log.read_text())):
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            return load(int(port[1]), rows, size)
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--model", type=Path, metavar="MODEL")
    arguments = parser.parse_args()
    triplets = (row.triplet("", "") for row in read_rows([arguments.file], ("src", "mt", "pe")))
    distinct = {(t.user, t.src, t.mt): t.pe for t in triplets}
    rows = [{"user": u, "src": src, "mt": mt, "pe": pe} for (u, src, mt), pe in distinct.items()]
    rows = rows[:MOST_ROWS]
    learned, sent = rows[: len(rows) // 3], rows[len(rows) // 3 :]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        model = arguments.model or work / "model"
        if not arguments.model:
            time_command("learn", model, write_table(work / "learned.tsv", learned))
        start_up, whole = (
            time_command(
                "edit",
                shutil.copytree(model, work / f"edit-{len(part)}"),
                write_table(work / "sent.tsv", part),
            )
            for part in (sent[:1], sent)
        )
        speed = len(sent) / whole
        print(f"pepe edit: {len(sent):,} segments at {speed:.0f} a second, ", end="")
        print(f"with {start_up:.1f} s of its {whole:.1f} s spent starting.")
        print("segments a request  segments/s  of pepe edit  p50 ms  p99 ms  errors  without HTTP")
        for size in SIZES:
            found = time_server(shutil.copytree(model, work / f"serve-{size}"), sent, size)
            bare = time_without_server(shutil.copytree(model, work / f"bare-{size}"), sent, size)
            print(
                f"{size:18}  {found['speed']:10.0f}  {found['speed'] / speed:12.2f}  "
                f"{found['p50']:6.0f}  {found['p99']:6.0f}  {found['errors']:6}  {bare:12.0f}"
            )


if __name__ == "__main__":
    main()
