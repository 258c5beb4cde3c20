"""The repository's own rules: no links, no class name twice, and linters that see every part."""

import ast
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ["src/platmag", "producer", "validation", "catalog"]
WRONG_IMPORTS = {
    "src/platmag/streams": "platmag.producer.build",
    "src/platmag/science": "platmag.api.studies",
    "src/platmag/simulator": "platmag.validation.gate",
    "producer": "platmag.catalog.publication",
    "validation": "platmag.producer.build",
    "catalog": "platmag.validation.gate",
}


def test_the_repository_holds_no_symbolic_link():
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    entries = subprocess.check_output(["git", "ls-files", "--stage"], cwd=ROOT, text=True)
    assert "pyproject.toml" in entries
    assert [line for line in entries.splitlines() if line.startswith("120000")] == []


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path in (path for folder in SOURCE for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(str(path.relative_to(ROOT)))
    assert {"InputError", "Release", "Check", "Publication"} <= set(places)
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


@pytest.fixture(scope="module")
def lint(tmp_path_factory):
    """Plant a module in each folder of a copy, and give the linters' status and output."""
    tools, copy = Path(sys.executable).parent, tmp_path_factory.mktemp("linted")
    if not all((tools / name).exists() for name in ("mypy", "lint-imports")):
        pytest.skip("the linters are not installed")
    for folder in [*SOURCE, ".mypy_cache"]:  # `make lint` leaves the cache, which saves a minute
        if (ROOT / folder).is_dir():
            shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy(ROOT / "pyproject.toml", copy)

    def lint(modules):
        for folder, text in modules.items():
            (copy / folder / "planted.py").write_text(text)
        command = ["bash", ROOT / "scripts" / "check_package.sh", tools]
        done = subprocess.run(command, cwd=copy, capture_output=True, text=True)
        return done.returncode, " ".join(done.stdout.split())

    return lint


def test_a_type_error_in_any_part_fails_the_linters(lint):
    text = 'count: int = "one"\ndef untyped(x): return x\n'
    status, output = lint(dict.fromkeys(WRONG_IMPORTS, text))
    assert (status, "0 broken" in output) == (1, True)
    for folder in WRONG_IMPORTS:
        assert f"{folder}/planted.py:1: error: Incompatible types" in output
        assert f"{folder}/planted.py:2: error: Function is missing a type annotation" in output


def test_a_wrong_import_in_any_part_fails_the_linters(lint):
    status, output = lint({folder: f"import {name}\n" for folder, name in WRONG_IMPORTS.items()})
    assert (status, "Success: no issues" in output) == (1, True)
    for folder, name in WRONG_IMPORTS.items():
        assert f"platmag.{Path(folder).name}.planted -> {name}" in output
