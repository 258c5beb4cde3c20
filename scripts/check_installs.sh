#!/usr/bin/env bash
# Install a wheel, a source zip and a git URL outside the checkout, and run the demo from each.
# They take turns in one environment, which has the default dependencies and no extra.
set -euo pipefail
bin=$(cd "${1:?usage: scripts/check_installs.sh FOLDER_WITH_BUILD_AND_UV}" && pwd)
checkout=$PWD
most_mb=1300
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A repository of the checkout as it is now, so that uncommitted work counts.
git init --quiet --bare source.git
in_source() { git --git-dir="$scratch/source.git" -c user.name=check -c user.email=check@localhost "$@"; }
(cd "$checkout" && in_source --work-tree=. add --all && in_source --work-tree=. commit --quiet -m now)
in_source archive --output source.zip HEAD
git clone --quiet source.git clone
"$bin/python" -m build --outdir dist clone >build.log 2>&1 || { cat build.log; exit 1; }  # by way of the sdist

"$bin/uv" venv --quiet --python "$bin/python" venv
"$bin/uv" pip install --quiet --python venv --compile-bytecode \
  --constraint "$checkout/constraints.txt" --requirement clone/pyproject.toml
rm -rf clone

for source in "$scratch"/dist/*.whl "$scratch/source.zip" "git+file://$scratch/source.git"; do
  "$bin/python" -m pip --python venv install --quiet --no-deps --force-reinstall "$source"
  run=$(mktemp -d "$scratch/run.XXXXXX")
  PLATMAG_CACHE=$run/cache venv/bin/platmag demo "$run/demo" >demo.log 2>&1 || { cat demo.log; exit 1; }
  echo "The demo runs from ${source//$scratch\//}"
done

"$bin/uv" pip check --quiet --python venv
mb=$(($(du -sk venv | cut -f1) * 1024 / 1000000))
echo "The default install takes $mb MB, and may take $most_mb"
[ "$mb" -le "$most_mb" ]
