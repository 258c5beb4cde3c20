"""The libraries that a default install leaves out, and the error for one that is missing."""

from importlib.util import find_spec
from typing import Literal

from platmag.errors import InputError

Extra = Literal["neural", "tune", "explain", "cluster", "hdf5"]

MODULES: dict[Extra, tuple[str, ...]] = {
    "neural": ("torch",),
    "tune": ("optuna", "torch"),
    "explain": ("shap",),
    "cluster": ("distributed",),
    "hdf5": ("hdf5plugin",),
}


def require_extra(extra: Extra, purpose: str) -> None:
    """Stop unless the extra is installed. It imports nothing, so call it before any long work."""
    if missing := [module for module in MODULES[extra] if find_spec(module) is None]:
        raise InputError(
            f"{purpose} needs {' and '.join(missing)}. Install the extra `{extra}`: "
            f'in a clone of platmag, run `pip install ".[{extra}]"`.'
        )
