"""All that needs a GPU, in steps that are each sized for under ten minutes.

    pepe      train, decode and score the copy-guided network
    copying   DS-BERT's first stage
    ds_bert   train, decode and score DS-BERT
    speed     pieces a second, against fairseq's own Transformer
    tests     tests/test_gpu.py
    tool      train, edit and score through pepe train and pepe edit

With no step named, it does them all. A network that is finished is not trained again.
"""

import argparse
import csv
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from fairseq_pepe import PepeError
from fairseq_pepe.corpus.backbone import PAPER_BACKBONE
from fairseq_pepe.experiments.actions import PEPE
from fairseq_pepe.formats.table import read_rows
from fairseq_pepe.metrics.scores import corpus_ter
from fairseq_pepe.training import sizing

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS, SAMPLE = ROOT / "scripts", ROOT / "fairseq_pepe" / "cli" / "sample.en-de.tsv"
STEPS = ("pepe", "copying", "ds_bert", "speed", "tests", "tool")
TOY_FLAGS = ("--max-update=4", "--log-interval=2", "--num-workers=0")


def batch_pieces(gpu, is_toy):
    """fairseq skips each batch that does not fit, so too large a size would train nothing."""
    if is_toy:
        return 512
    return 4096 if gpu.gigabytes >= 20 else 2048


def commands(step, table, work, gpu, is_toy):
    backbone, pieces = work / "backbone" if is_toy else PAPER_BACKBONE, batch_pieces(gpu, is_toy)
    if step == "tests":
        workers = ["-n=3"] if gpu else []  # Most of their time goes to starting fairseq.
        yield [sys.executable, "-m", "pytest", "-q", "-rs", *workers, ROOT / "tests/test_gpu.py"]
        return
    if is_toy and not backbone.exists():
        yield [sys.executable, SCRIPTS / "tiny_backbone.py", backbone]
    if step == "speed":
        # Two networks share the memory here.
        flags = [f"--max-tokens={pieces // 2}", f"--updates={4 if is_toy else 50}"]
        flags += ["--bf16"] if gpu is None or gpu.capability >= 8 else []
        data = work / "speed"
        yield [*PEPE, "prepare", table, "-o", data, "--backbone", backbone, "--clusters=0"]
        yield [sys.executable, SCRIPTS / "benchmarks/transformer.py", data, *flags]
        return
    settings = {"table": table, "pieces": pieces, "valid_pieces": 2 * pieces}
    settings |= {"backbone": backbone, "tool_backbone": backbone} if is_toy else {}
    command = [*PEPE, "experiment", SCRIPTS / "studies" / "gpu.toml", "-o", work]
    command += [*(f"--set={name}={value}" for name, value in settings.items()), "--systems", step]
    flags = [*(sizing.gpu_flags(gpu, "ds_bert", 0, []) if gpu else ()), *TOY_FLAGS * is_toy]
    yield [*command, "--", *flags] if flags else command


def untouched_ter(table):
    rows = [row for row in read_rows([table], ("src", "mt", "pe")) if row.split() == "test"]
    if not rows:
        raise PepeError(f'{table}: it has no test rows. Mark some in a column "split".')
    return corpus_ter(*([row.text(side) for row in rows] for side in ("mt", "pe")))


def show_results(before, work):
    if not (path := work / "gpu.runs.tsv").exists():
        return
    print(f"\nDoing nothing: TER {before:.2f}")
    with path.open(encoding="utf-8", newline="") as file:
        for run in csv.DictReader(file, delimiter="\t"):
            ter, pace = float(run["ter"]), run["pieces_per_second"]
            change = f" ({ter / before - 1:+.1%})" if before else ""
            trained = f", {float(pace):,.0f} pieces a second" if pace else ""
            print(f"{run['system']}: TER {ter:.2f}{change}{trained}, on {run['device']}")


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
    try:
        before = untouched_ter(table)
    except PepeError as error:
        parser.error(str(error))
    with ProcessPoolExecutor(1) as other:  # So that this process holds none of the GPU's memory.
        gpu = other.submit(sizing.find_gpu, []).result()
    if not (arguments.toy or gpu):
        parser.error("torch sees no GPU. Install its CUDA build, or try --toy")
    failed = []
    for step in arguments.steps or STEPS:
        print(f"== {step}", flush=True)
        start = time.monotonic()
        for command in commands(step, table, work, gpu, arguments.toy):
            if subprocess.run([*map(str, command)], check=False).returncode:
                failed.append(step)
                break
        print(f"{step} took {time.monotonic() - start:.0f} seconds.", flush=True)
    show_results(before, work)
    sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
