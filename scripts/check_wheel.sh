#!/usr/bin/env bash
# Build a wheel, install it into a clean environment outside the checkout, and run the demo there.
set -euo pipefail
python=${1:?usage: scripts/check_wheel.sh PYTHON_WITH_BUILD}
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m build --outdir "$scratch/dist" . >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
"$python" -m venv "$scratch/venv"
cd "$scratch"
venv/bin/pip install --quiet --constraint "$checkout/constraints.txt" dist/*.whl
venv/bin/platmag demo
