#!/usr/bin/env bash
# Install the project and its test tools into .venv. PYTHON chooses the interpreter.
# With --light, install only what needs no torch, into .venv-light.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=.venv
[[ ${1:-} != --light ]] || venv=.venv-light
stamp=$(pwd; cat pyproject.toml scripts/setup.sh scripts/fairseq-requirements.txt | cksum)
[[ -f $venv/installed && $(<$venv/installed) == "$stamp" ]] && exit 0

if [[ ! -x $venv/bin/pip ]]; then
    for python in ${PYTHON:-python3 python3.12 python3.11} ""; do
        if [[ -z $python ]]; then
            echo "setup.sh: Python 3.11 or 3.12 is needed. Install one, or name it in PYTHON." >&2
            exit 2
        fi
        "$python" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' 2>/dev/null && break
    done
    "$python" -m venv $venv
fi

echo "Installing into $venv." >&2
install() { $venv/bin/python -m pip install --quiet "$@"; }
if [[ $venv == .venv-light ]]; then
    $venv/bin/python - >$venv/requirements.txt <<'END'
import tomllib

with open("pyproject.toml", "rb") as file:
    for needed in tomllib.load(file)["project"]["dependencies"]:
        if "sys_platform == 'linux'" not in needed:  # That marks what training needs.
            print(needed)
END
    install -r $venv/requirements.txt
    install --no-deps --editable .
else
    # torch goes first and by version: an open range can bring several GB of CUDA.
    install torch==2.13.0
    install --no-deps --require-hashes -r scripts/fairseq-requirements.txt
    install --editable '.[train,research,dev]'
fi
echo "$stamp" >$venv/installed
