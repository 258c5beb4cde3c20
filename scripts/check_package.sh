#!/usr/bin/env bash
# Run strict mypy and the import rules. Neither tool follows `package-dir`, and both would pass in
# silence without the three parts, so the package is first laid out as it is installed.
set -euo pipefail
bin=${1:?usage: scripts/check_package.sh FOLDER_WITH_THE_TOOLS}

mkdir -p .lint
tree=$(mktemp -d .lint/XXXXXX)  # its own, so that two runs can overlap
trap 'rm -rf "$tree"' EXIT
cp -Rp src/platmag "$tree/"
cp -Rp catalog producer validation "$tree/platmag/"

status=0
MYPYPATH=$tree "$bin/mypy" --package platmag |
  sed -E 's#^\.lint/[^/]+/#src/#; s#^src/platmag/(catalog|producer|validation)/#\1/#' || status=1
PYTHONPATH=$tree "$bin/lint-imports" --no-cache --no-logo || status=1
exit $status
