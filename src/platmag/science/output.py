"""A study's folder: its page, its figures and its numbers, whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from platmag.atomic import new_folder
from platmag.errors import InputError
from platmag.product.manifest import MANIFEST_NAME
from platmag.threads import single_threaded_blas
from platmag.validation.pages.page import Page

SIMULATED_LABEL = "Made from simulated data: no satellite measured them."
CIRCULARITY = (
    "A product that was calibrated against a reference field, such as CHAOS, is not independent "
    "of it at the largest scales: the calibration takes up part of the reference's error."
)
_PAGE_NAME = "index.html"


@dataclass(frozen=True)
class Study:
    path: Path
    summary: str
    numbers: dict[str, Any]
    """As in the study's JSON file, with None for what could not be measured."""

    @property
    def page(self) -> Path:
        return self.path / _PAGE_NAME


@contextmanager
def study_folder(out: Path) -> Iterator[Path]:
    """Where to work. It becomes `out` on success."""
    for folder in (out.resolve(), *out.resolve().parents):
        if (folder / MANIFEST_NAME).is_file() and (folder / "netcdf").is_dir():
            raise InputError(
                f"{out} is inside the release {folder}, which must not change. "
                "Choose a folder outside it."
            )
    with new_folder(out) as folder, single_threaded_blas():
        yield folder


def is_simulated_model(path: Path | None) -> bool:
    """The simulator and the filter say so in an SHC file's first line."""
    if path is None:
        return False
    with path.open("rb") as file:
        return b"simulated" in file.readline().lower()


def write_study(folder: Path, name: str, page: Page, numbers: dict[str, Any]) -> dict[str, Any]:
    """Returns the numbers as they are in `<name>.json`."""
    if page.simulated:
        page.notes.insert(0, SIMULATED_LABEL)
    page.write(folder / _PAGE_NAME)
    labelled = {"simulated": page.simulated, **numbers}
    text = to_json(labelled, indent=1, inf_nan_mode="null", fallback=lambda array: array.tolist())
    (folder / f"{name}.json").write_bytes(text)
    written: dict[str, Any] = from_json(text)
    return written
