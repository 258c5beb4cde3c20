"""What needs an extra says so at once, and nothing else needs one."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
from small_mission import MISSION, make_table, write_mission

from platmag import InputError
from platmag.cli import main
from platmag.extras import MODULES
from platmag.streams.formats.pandas_hdf import PandasFile

ROOT = Path(__file__).parents[1]
OPTIONAL = sorted({module for modules in MODULES.values() for module in modules})
WITHOUT_EXTRAS = f"""
import sys
from importlib.machinery import PathFinder

class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, *more):
        return None if name in {OPTIONAL} else super().find_spec(name, *more)

sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding
"""


def run_without_extras(code, folder):
    command = [sys.executable, "-c", WITHOUT_EXTRAS + code]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_each_extra_installs_what_it_is_asked_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

    def names(requirements):
        for requirement in requirements:
            if own := re.fullmatch(r"platmag\[(.*)\]", requirement):
                for extra in own[1].split(","):
                    yield from names(project["optional-dependencies"][extra])
            else:
                yield re.match(r"[\w-]+", requirement)[0]

    for extra, modules in (MODULES | {"all": OPTIONAL}).items():
        assert set(names([f"platmag[{extra}]"])) == set(modules)
    assert not set(names(project["dependencies"])) & set(OPTIONAL)


@pytest.mark.parametrize(
    ("line", "module", "extra"),
    [
        ("build mission.toml --version 0101 --out out --method neural", "torch", "neural"),
        (
            "release mission.toml archive --version 0101 --out out --method neural",
            "torch",
            "neural",
        ),
        ("build mission.toml --version 0101 --out out --scheduler x", "distributed", "cluster"),
        ("tune mission.toml", "optuna", "tune"),
        ("tune mission.toml", "torch", "tune"),
        ("explain mission.toml release", "shap", "explain"),
    ],
)
def test_a_missing_extra_stops_a_command_before_it_reads_data(
    tmp_path, monkeypatch, capsys, line, module, extra
):
    import platmag.producer.build  # noqa: F401  (scipy stumbles on a None in sys.modules)

    (tmp_path / "mission.toml").write_text(MISSION)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr(sys, "argv", ["platmag", *line.split()])
    with pytest.raises(SystemExit) as stop:
        main()
    (message,) = capsys.readouterr().err.splitlines()
    assert stop.value.code == 2
    assert f"needs {module}." in message
    assert f'pip install ".[{extra}]"' in message
    assert [path.name for path in tmp_path.iterdir()] == ["mission.toml"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", ["fixed", "table"])
@pytest.mark.parametrize("compression", ["zlib", "blosc", "blosc:zstd", "blosc2", "bzip2"])
def test_only_some_hdf5_compressions_need_the_extra(tmp_path, monkeypatch, layout, compression):
    path, table = tmp_path / "d.h5", make_table()[["warmth"]]
    table.to_hdf(path, key="df", format=layout, complib=compression, complevel=1)

    def read():
        return PandasFile(path, None, "key").read(["warmth"], slice(0, len(table)))["warmth"]

    assert np.array_equal(read(), table.warmth)
    monkeypatch.setitem(sys.modules, "hdf5plugin", None)
    if compression == "zlib":
        assert np.array_equal(read(), table.warmth)
    else:
        with pytest.raises(InputError, match=r"d\.h5: its \w+ compression .*\[hdf5\]"):
            read()


def test_lzo_is_named_because_no_extra_reads_it(tmp_path):
    make_table()[["warmth"]].to_hdf(tmp_path / "d.h5", key="df")
    with h5py.File(tmp_path / "d.h5", "a") as file:
        file["df"].create_dataset("more", (9,), "f8", compression=305, allow_unknown_filter=True)
    with pytest.raises(InputError, match="cannot read LZO"):
        PandasFile(tmp_path / "d.h5", None, "key")


def test_hybrid_and_a_stored_network_need_no_extra(tmp_path):
    write_mission(tmp_path)
    code = f"""
import platmag
stored = {str(ROOT / "tests" / "fixtures" / "format_1")!r}
print(platmag.build("mission.toml", "0101", "out").manifest.method)
options = dict(method="neural", calibration=stored + "/calibrations/neural")
print(platmag.build(stored + "/mission/mission.toml", "0102", "out", **options).manifest.method)
"""
    assert run_without_extras(code, tmp_path) == ["hybrid", "neural"]


def test_few_modules_import_an_extra(tmp_path):
    code = """
import importlib, pkgutil

def walk(name):
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError:
        return print(name)
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if child.name != "__main__":
            walk(f"{name}.{child.name}")

for part in ("", ".producer", ".validation", ".catalog"):
    walk("platmag" + part)
"""
    needy = set(run_without_extras(code, tmp_path))
    assert "platmag.producer.diagnostics.tune" in needy
    guarded = r"\.(diagnostics\.(tune|explain)|neural_training|torch_layers)$"
    assert [name for name in needy if not re.search(guarded, name)] == []
