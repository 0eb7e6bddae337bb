"""All that needs a GPU, in steps that are each stopped before ten minutes.

    tests     tests/test_gpu.py
    speed     pieces a second, against fairseq's own Transformer
    copying   DS-BERT's first stage
    ds_bert   train, decode and score DS-BERT
    pepe      the same for the copy-guided network
    tool      the same through pepe train and pepe edit

With no step named, it does them all. A network that is finished is not trained again.
"""

import argparse
import csv
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from fairseq_pepe.corpus.backbone import PAPER_BACKBONE
from fairseq_pepe.experiments.actions import PEPE
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.metrics.scores import corpus_ter

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS, SAMPLE = ROOT / "scripts", ROOT / "fairseq_pepe" / "cli" / "sample.en-de.tsv"
STEPS = ("tests", "speed", "copying", "ds_bert", "pepe", "tool")
SECONDS_A_STEP = 590


def commands(step, table, work, is_toy):
    backbone = work / "backbone" if is_toy else PAPER_BACKBONE
    if step == "tests":
        yield [sys.executable, "-m", "pytest", "-q", "-rs", ROOT / "tests" / "test_gpu.py"]
        return
    if is_toy and not backbone.exists():
        yield [sys.executable, SCRIPTS / "tiny_backbone.py", backbone]
    if step == "speed":
        data, sizes = work / "speed", ["--updates=4"] if is_toy else ["--max-tokens=4096"]
        yield [*PEPE, "prepare", table, "-o", data, "--backbone", backbone, "--clusters=0"]
        yield [sys.executable, SCRIPTS / "benchmarks/transformer.py", data, "--bf16", *sizes]
        return
    command = [*PEPE, "experiment", SCRIPTS / "studies" / "gpu.toml", "-o", work]
    command += [f"--set=table={table}", "--systems", step]
    if is_toy:
        command += [f"--set={name}={backbone}" for name in ("backbone", "tool_backbone")]
        command += [
            "--",
            "--max-update=4",
            "--log-interval=2",
            "--num-workers=0",
            "--max-tokens=512",
        ]
    yield command


def succeeds(step_commands):
    deadline = time.monotonic() + SECONDS_A_STEP
    for command in step_commands:
        with subprocess.Popen([*map(str, command)], start_new_session=True) as child:
            try:
                if child.wait(deadline - time.monotonic()):
                    return False
            except subprocess.TimeoutExpired:
                print(f"Stopped after {SECONDS_A_STEP} seconds.", flush=True)
                return False
            finally:
                if child.poll() is None:  # fairseq-train, its child, must free the GPU too.
                    os.killpg(child.pid, signal.SIGTERM)
    return True


def show_results(table, work):
    if not (path := work / "gpu.runs.tsv").exists():
        return
    rows = [r for r in read_rows([table], ("mt", "pe")) if r.text("split") == "test"]
    before = corpus_ter(*([row.text(side) for row in rows] for side in ("mt", "pe")))
    print(f"\nDoing nothing: TER {before:.2f}")
    with path.open(encoding="utf-8", newline="") as file:
        for run in csv.DictReader(file, delimiter="\t"):
            ter, pace = float(run["ter"]), run["pieces_per_second"]
            change = f" ({ter / before - 1:+.1%})" if before else ""
            trained = f", {float(pace):,.0f} pieces a second" if pace else ""
            print(f"{run['system']}: TER {ter:.2f}{change}{trained}, on {run['device']}")


def has_gpu():
    """Ask in another process, so that this one holds none of the GPU's memory."""
    code = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    return subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("steps", nargs="*", metavar="STEP")
    parser.add_argument("--table", type=Path, help="post-edits with train, valid and test rows")
    parser.add_argument("--work", type=Path, help="default: runs/gpu, or runs/gpu.toy")
    parser.add_argument(
        "--toy", action="store_true", help="a tiny network and sample, on any device"
    )
    arguments = parser.parse_args()
    table = arguments.table or (SAMPLE if arguments.toy else None)
    work = arguments.work or Path("runs", "gpu.toy" if arguments.toy else "gpu")
    if unknown := {*arguments.steps} - {*STEPS}:
        parser.error(f"there is no step {min(unknown)}. Choose from {', '.join(STEPS)}")
    if not (table and table.is_file()):
        parser.error("give --table a file of post-edits, or try --toy")
    if not (arguments.toy or has_gpu()):
        parser.error("torch sees no GPU. Install its CUDA build, or try --toy")
    failed = []
    for step in arguments.steps or STEPS:
        print(f"== {step}", flush=True)
        if not succeeds(commands(step, table, work, arguments.toy)):
            failed.append(step)
    show_results(table, work)
    sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
