"""Train one network as pepe train does, and then in plain fp32 with dense updates of every weight.

python scripts/benchmarks/training.py SET.tsv [--updates 200]
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

from common import BIN, ROOT

from fairseq_pepe.training.stages import DEFAULT_BACKBONE

PLUGIN = ROOT / "fairseq_pepe"
COMMON = (
    "--task personal_ape --criterion personal_ape_loss --arch pepe --adversary-weight 0 --lr 2e-4 "
    "--adam-betas (0.9,0.98) --clip-norm 1 --lr-scheduler timed_linear --batch-size 8 --no-save "
    "--copy-noise 0.4 --rebuild-batches --eval-ter --validate-interval 1000 --num-workers 0 "
    "--required-batch-size-multiple 1 --log-format json --log-interval 10"
)
WAYS = {
    "as pepe train": "--optimizer lazy_adam --native-bf16",
    "plain and dense": "--optimizer adam --train-word-table",
}


def logged(log, tag):
    return [json.loads(stats) for stats in re.findall(rf"\| {tag} \| (\{{.*\}})", log)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--updates", default="200")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        options = ["-o", "data", "--backbone", DEFAULT_BACKBONE, "--clusters", "0"]
        prepare = [BIN / "pepe", "prepare", arguments.table.resolve(), *options]
        subprocess.run(prepare, cwd=work, check=True)
        for name, flags in WAYS.items():
            command = [BIN / "fairseq-train", "data", "--user-dir", PLUGIN.resolve()]
            command += [*COMMON.split(), *flags.split(), "--max-update", arguments.updates]
            log = subprocess.check_output(command, cwd=work, stderr=subprocess.STDOUT, text=True)
            rates = [float(s["bsz"]) * float(s["ups"]) for s in logged(log, "train_inner")[1:]]
            valid = logged(log, "valid")[-1]
            print(
                f"{name}: {sorted(rates)[len(rates) // 2]:.1f} triplets a second "
                f"({min(rates):.1f} to {max(rates):.1f}), valid TER {valid['valid_ter']}, "
                f"valid loss {valid['valid_nll_loss']}",
                flush=True,
            )


if __name__ == "__main__":
    main()
