#!/usr/bin/env bash
# Run strict mypy and the import rules. Neither tool follows `package-dir`, and both would pass in
# silence without the three parts, so the package is first laid out as it is installed.
set -euo pipefail
bin=${1:?usage: scripts/check_package.sh FOLDER_WITH_THE_TOOLS}

rm -rf .lint
mkdir .lint
cp -Rp src/platmag .lint/
cp -Rp catalog producer validation .lint/platmag/

status=0
"$bin/mypy" | sed -E 's#^\.lint/platmag/(catalog|producer|validation)/#\1/#; s#^\.lint/#src/#' || status=1
PYTHONPATH=.lint "$bin/lint-imports" --no-cache || status=1
exit $status
