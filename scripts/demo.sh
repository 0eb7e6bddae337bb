#!/usr/bin/env bash
# Set up, train on the bundled sample, and show two users getting different edits.
set -euo pipefail
root=$(dirname "$0")/..
"$root/scripts/setup.sh"
exec "$root/.venv/bin/pepe" demo "$@"
