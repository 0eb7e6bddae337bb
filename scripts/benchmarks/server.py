"""Compare `pepe serve` under 16 clients with `pepe edit`, on loopback and within one run.

    python scripts/benchmarks/server.py FILE [--model MODEL]

FILE is a table of post-edits. Its first third is learned, unless MODEL is given, and the rest is
sent. Every measurement starts from a fresh copy of the model, and no segment is sent twice.
Speeds are in segments a second of processor time, start-up included.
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

import psutil
from common import PEPE, measure, read_triplets, write_triplets

CLIENTS, LEARN_EVERY, SIZES = 16, 10, (1, 20)
MOST_ROWS = 6000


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
            while True:
                (route, body), sent = requests.popleft(), time.perf_counter()
                headers = {"Content-Type": "application/json"}
                link.request("POST", f"/v1/{route}", json.dumps(body).encode(), headers)
                reply = link.getresponse()
                is_good = b'"fallback":true' not in reply.read() and reply.status == 200
                answers.append((is_good, time.perf_counter() - sent))

    with ThreadPoolExecutor(CLIENTS) as pool:
        for running in [pool.submit(client) for _ in range(CLIENTS)]:
            running.result()
    outcomes, times = zip(*answers, strict=True)
    centiles = statistics.quantiles(times, n=100, method="inclusive")
    return {
        "p50": 1000 * centiles[49],
        "p99": 1000 * centiles[98],
        "errors": outcomes.count(False),
    }


def time_server(model: Path, rows: list[dict[str, str]], size: int) -> dict[str, float]:
    log = model.with_suffix(".log")
    command = [PEPE, "serve", model, "--port", "0", "--rate", "0"]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as server:
        try:
            while not (port := re.search(r":(\d+)/ until", log.read_text())):
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            found = load(int(port[1]), rows, size)
            return found | {"speed": len(rows) / sum(psutil.Process(server.pid).cpu_times()[:2])}
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--model", type=Path, metavar="MODEL")
    arguments = parser.parse_args()
    triplets = [*{(t.user, t.src, t.mt): t for t in read_triplets(arguments.file)}.values()]
    cut = len(triplets[:MOST_ROWS]) // 3
    learned, sent = triplets[:cut], triplets[cut:MOST_ROWS]
    rows = [{"user": t.user, "src": t.src, "mt": t.mt, "pe": t.pe} for t in sent]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        model = arguments.model or work / "model"
        if not arguments.model:
            measure(PEPE, "learn", model, write_triplets(work / "learned.tsv", learned))
        copy, table = shutil.copytree(model, work / "edit"), write_triplets(work / "sent.tsv", sent)
        speed = len(sent) / measure(PEPE, "edit", copy, table).seconds
        print(f"pepe edit: {len(sent):,} segments at {speed:.0f} a second")
        print("segments a request  segments/s  of pepe edit  p50 ms  p99 ms  errors")
        for size in SIZES:
            found = time_server(shutil.copytree(model, work / f"serve-{size}"), rows, size)
            print(
                f"{size:18}  {found['speed']:10.0f}  {found['speed'] / speed:12.2f}  "
                f"{found['p50']:6.0f}  {found['p99']:6.0f}  {found['errors']:6}"
            )


if __name__ == "__main__":
    main()
