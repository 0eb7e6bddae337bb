#!/usr/bin/env bash
# Install without torch, the first time, and open the page on your own model. Arguments go to pepe start.
set -euo pipefail
root=$(dirname "$0")/..
"$root/scripts/setup.sh" --light
exec "$root/.venv-light/bin/pepe" start "$@"
