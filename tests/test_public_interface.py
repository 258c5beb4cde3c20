"""What the docs of 0.1.0 show of Python stays as it was."""

import inspect
import subprocess
import sys
from pkgutil import resolve_name

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import platmag
from platmag.cli import app

COMMANDS = (
    "assimilate build cache compare demo explain fetch inspect lithosphere publish release "
    "simulate tune validate verify withdraw"
)
IMPORT_PATHS = {
    "platmag": f"{COMMANDS} open InputError RefusedError",
    "platmag.catalog": "",
    "platmag.producer": "",
    "platmag.producer.calibration": "",
    "platmag.reference.constants": "DIPOLE_NT IGRF_FILE",
    "platmag.reference.field": "load_reference",
    "platmag.reference.magnetic_coordinates": "magnetic_coordinates",
    "platmag.validation": "validate",
    "platmag.validation.bins": "Bins",
    "platmag.validation.pages.maps": "world_map",
    "platmag.validation.pages.page": "Page Picture Section",
    "platmag.validation.pages.style": "",
}
BUILD = dict.fromkeys(["method", "calibration", "scheduler", "data", "reference"])
ACCESS = {"ca_file": None, "allow_plain_password": False}
PUBLISH = {"public_url": None} | ACCESS
SIGNATURES = {
    "build": ("mission version out", BUILD | {"reuse": False}),
    "release": ("mission archive version out", BUILD | PUBLISH),
    "publish": ("release archive", PUBLISH),
    "verify": ("archive", ACCESS),
    "withdraw": ("archive name version reason", ACCESS),
    "open": ("archive name start end version good quiet", ACCESS),
}


@pytest.mark.parametrize("path", IMPORT_PATHS)
def test_a_documented_path_imports(path):
    module = resolve_name(f"{path}:")
    assert module.__name__ == path
    assert [name for name in IMPORT_PATHS[path].split() if not hasattr(module, name)] == []


def test_importing_platmag_loads_no_other_library():
    code = "import sys; old = set(sys.modules); import platmag; print(*set(sys.modules) - old)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[0] for name in loaded} - sys.stdlib_module_names == {"platmag"}


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_signature_is_as_documented(name):
    positional, keywords = SIGNATURES[name]
    found = inspect.signature(getattr(platmag, name)).parameters.values()
    assert [each.name for each in found if each.kind != each.KEYWORD_ONLY] == positional.split()
    assert {each.name: each.default for each in found if each.kind == each.KEYWORD_ONLY} == keywords


@pytest.mark.parametrize("name", SIGNATURES)
def test_an_unknown_keyword_or_one_argument_too_many_is_a_type_error(name):
    function, arguments = getattr(platmag, name), SIGNATURES[name][0].split()
    with pytest.raises(TypeError, match=rf"{name}\(\) got an unexpected keyword argument 'colour'"):
        function(*arguments, colour="red")
    with pytest.raises(TypeError, match="positional argument"):
        function(*arguments, "more")


@pytest.mark.parametrize("name", COMMANDS.split())
def test_a_command_takes_the_arguments_of_its_function(name):
    options = {parameter.name for parameter in get_command(app).commands[name].params}
    arguments = set(inspect.signature(getattr(platmag, name)).parameters)
    assert options - {"as_json"} == arguments - {"reuse"}


def test_a_missing_option_is_named():
    """Typer before 0.18 passes None on instead, with a recent click."""
    result = CliRunner().invoke(app, ["build", "mission.toml", "--out", "out"])
    assert (result.exit_code, "Missing option '--version'" in result.output) == (2, True)
