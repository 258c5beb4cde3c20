#!/usr/bin/env bash
# Install the lowest versions that pyproject.toml allows, and run the demo and the readers' tests.
# The extras with torch are left out: uv would fetch its CUDA build. More arguments go to pytest.
set -euo pipefail
bin=${1:?usage: scripts/check_lowest.sh FOLDER_WITH_UV [PYTEST_ARGUMENT...]}
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
install() { "$bin/uv" pip install --quiet --python "$scratch/venv" "$@"; }

"$bin/uv" venv --quiet --python "$bin/python" "$scratch/venv"
install --resolution lowest-direct --requirement pyproject.toml --extra cluster --extra explain --extra hdf5
"$bin/uv" pip freeze --quiet --python "$scratch/venv" >"$scratch/lowest.txt"
install --constraint "$scratch/lowest.txt" --editable . hypothesis pytest pytest-xdist tables

export PLATMAG_CACHE=$scratch/cache NUMBA_CACHE_DIR=$scratch/numba
"$scratch/venv/bin/platmag" demo "$scratch/demo" >"$scratch/log" 2>&1 || { cat "$scratch/log"; exit 1; }
echo "The demo runs on the lowest versions"
"$scratch/venv/bin/pytest" --quiet --disable-warnings -p no:cacheprovider "$@" \
  tests/streams tests/indices tests/test_{cli,public_interface,stored_formats}.py
