"""A calibration as a release stores it: all that is needed to apply it to any days."""

import shutil
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError
from safetensors import SafetensorError

from platmag.errors import InputError
from platmag.hashing import sha256_of
from platmag.mission import Mission
from platmag.producer.application.outliers import OutlierRule
from platmag.producer.calibration.analytic import AnalyticModel
from platmag.producer.calibration.fitted import Fitted
from platmag.producer.calibration.hybrid_model import HybridModel
from platmag.producer.calibration.neural import NeuralModel
from platmag.producer.features.feature import Feature
from platmag.producer.preparation.shifts import Shifts
from platmag.producer.release.feature_list import FEATURE_LIST_NAME
from platmag.product.manifest import MANIFEST_NAME, ReleaseRecord, read_manifest

MODEL_PATH = "calibration/model.json"
ANALYTIC_PATH = "calibration/analytic_parameters.json"
CHANGING_NAME = "changing.json"
"""Beside a newly trained calibration, and in no release: the watched columns that change at all."""
_PATHS = (MODEL_PATH, "calibration/model.safetensors", ANALYTIC_PATH, FEATURE_LIST_NAME)

AnyModel = HybridModel | AnalyticModel | NeuralModel


class Calibration(Fitted):
    format_version: Literal[1, 2] = 2
    simulated: bool
    held_out: Literal["days", "orbits", "rows"]
    rows_fitted: int
    sensors: list[list[str]]
    breaks: list[datetime]
    time_shifts: Shifts
    outliers: OutlierRule = Field(discriminator="rule")
    features: list[Feature]
    """Those in use."""
    watched: list[Feature] = []
    """The departures of the columns that never changed in training."""
    model: AnyModel = Field(discriminator="method")


def copy_calibration(source: Path, release: Path) -> Calibration:
    """Copy the files that training wrote, and load them."""
    (release / MODEL_PATH).parent.mkdir()
    for name in _PATHS:
        if (source / name).is_file():
            shutil.copyfile(source / name, release / name)
    return Calibration.load(release / MODEL_PATH)


def read_calibration(release: Path, mission: Mission) -> tuple[Calibration, ReleaseRecord]:
    """A release's calibration, if it is intact and suits the mission."""
    manifest = read_manifest(release)
    for name in _PATHS:
        path, record = release / name, manifest.files.get(name)
        if (record and record.sha256) != (sha256_of(path) if path.is_file() else None):
            raise InputError(f"{path} is not as its manifest lists it. Restore the release.")
    try:
        calibration = Calibration.load(release / MODEL_PATH)
    except (ValidationError, SafetensorError) as error:
        raise InputError(
            f"{release / MODEL_PATH} is not a calibration that this platmag can read. "
            "Upgrade platmag, or name another release."
        ) from error
    _require_same_satellite(release, calibration, mission)
    identity = sha256_of(release / MANIFEST_NAME)
    return calibration, ReleaseRecord(
        name=manifest.name, version=manifest.version, manifest_sha256=identity
    )


def _require_same_satellite(release: Path, calibration: Calibration, mission: Mission) -> None:
    settings = mission.settings
    if calibration.sensors != settings.magnetometers.sensors:
        raise InputError(
            f"{release} calibrates the sensors {calibration.sensors}. "
            f"Give the same `sensors` in {mission.path}, or name another release."
        )
    if unknown := sorted(set(settings.magnetometers.breaks) - set(calibration.breaks)):
        raise InputError(
            f"{mission.path} has a break at {unknown[0]}, which {release} knows nothing of. "
            "Train a new calibration, or leave that break and the days beyond it out."
        )
    if calibration.simulated and not settings.simulated:
        raise InputError(f"{release} comes from simulated data. Name a release of this satellite.")
