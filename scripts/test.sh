#!/usr/bin/env bash
# Set up and run the tests, on two cores. Arguments go to pytest: -n 8 takes more, and -n 0 one.
# --quick runs only what needs no torch, no browser and no wine.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
[[ " $* " == *" --quick "* ]] || scripts/setup_programs.sh
# Hundreds of processes start, and each would compile the sources if it may not keep the result.
.venv/bin/python -m compileall -q fairseq_pepe
# Each worker has one core, on which torch's and numpy's threads would only wait for each other.
export MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
exec .venv/bin/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder "$@"
