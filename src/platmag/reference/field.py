"""The reference field: core, lithosphere and magnetosphere, from CHAOS, IGRF or SHC files."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from platmag.arrays import Bools, Floats, Times
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.reference import constants
from platmag.reference.batches import check_dates, checked_positions, in_batches, within
from platmag.reference.chaos_file import read_chaos
from platmag.reference.core import Core
from platmag.reference.magnetosphere import (
    ChaosMagnetosphere,
    DegreeOneMagnetosphere,
    Magnetosphere,
)
from platmag.reference.rc_index import RcIndex, load_rc
from platmag.reference.shc import read_shc
from platmag.reference.shc_core import read_core
from platmag.reference.synthesis import Expansion, Points
from platmag.times import mjd2000


@dataclass(frozen=True)
class ReferenceField:
    """Each part is (n, 3): north, east and centre in nT."""

    core: Floats
    lithosphere: Floats
    external: Floats
    """The magnetosphere, with the field that it induces."""

    @property
    def total(self) -> Floats:
        return self.core + self.lithosphere + self.external


@dataclass(frozen=True)
class ReferenceModel:
    description: str
    tag: str
    """For file names, such as CHAOS7."""
    coarse: bool
    files: dict[str, Path]
    """Every file that the model was made from, by its role."""
    span_mjd2000: Floats
    core: Core
    lithosphere: Expansion | None
    magnetosphere: Magnetosphere
    rc: RcIndex

    def check_span(self, time: Times) -> None:
        """Refuse a time that the model or the RC index does not cover."""
        self._check_dates(time, self.span_mjd2000)
        self.rc.check_span(time)

    def _check_dates(self, time: Times, span_mjd2000: Floats) -> None:
        remedy = "Set `model` in [reference] to a model that covers it, or leave those dates out."
        check_dates(time, span_mjd2000, f"{self.files['model']}: the field model", remedy)

    def covers(self, time: Times) -> tuple[Bools, Bools]:
        """Where the internal field is known, and where all of the field is."""
        internal = within(time, self.core.breaks_mjd2000)
        return internal, within(time, self.span_mjd2000) & self.rc.covers(time)

    def evaluate(
        self,
        time: Times,
        latitude: Floats,
        longitude: Floats,
        radius_km: Floats,
        *,
        internal_only: bool = False,
    ) -> ReferenceField:
        """The field at geocentric positions, in degrees; each input is (n,), in any order."""
        if internal_only:
            self._check_dates(time, self.core.breaks_mjd2000)
        else:
            self.check_span(time)
        position = checked_positions(time, latitude, longitude, radius_km)
        field = ReferenceField(*(np.zeros((len(time), 3)) for _ in range(3)))
        unit_sets = np.eye(self.magnetosphere.size)
        sources = Expansion.of(unit_sets, "external"), Expansion.of(unit_sets, "internal")

        def fill(rows: slice) -> None:
            points = Points.geocentric(*(values[rows] for values in position))
            field.core[rows] = self.core.field(mjd2000(time[rows]), points)
            if self.lithosphere is not None:
                field.lithosphere[rows] = self.lithosphere.fields(points)[:, 0].T
            if internal_only:
                return
            coefficients = self.magnetosphere.coefficients(time[rows], *self.rc.at(time[rows]))
            for source, amounts in zip(sources, coefficients, strict=True):
                field.external[rows] += source.combined(points, amounts)

        in_batches(fill, len(time))
        return field


def load_reference(
    model: Path | None, lithosphere: Path | None = None, rc: Path | None = None
) -> ReferenceModel:
    """From a CHAOS or SHC file, or IGRF for None; `lithosphere` adds or replaces that part."""
    index = load_rc(rc)
    if model is None:
        reference = _from_shc(constants.IGRF_FILE, "IGRF-14", "IGRF14", index)
    elif model.suffix.lower() == ".shc":
        reference = _from_shc(model, model.name, "SHC", index)
    else:
        reference = _chaos(model, index)
    return reference if lithosphere is None else _with_lithosphere(reference, lithosphere)


def mission_reference(mission: Mission) -> ReferenceModel:
    """The model that a mission's `[reference]` names."""
    paths = (mission.reference_files(key) for key in ("model", "lithosphere", "rc"))
    return load_reference(*(found[0] if found else None for found in paths))


def _from_shc(path: Path, name: str, tag: str, rc: RcIndex) -> ReferenceModel:
    core = read_core(path)
    return ReferenceModel(
        description=f"{name} with a degree-1 magnetosphere",
        tag=tag,
        coarse=True,
        files={"model": path, "rc": rc.path},
        span_mjd2000=core.breaks_mjd2000[[0, -1]],
        core=core,
        lithosphere=None,
        magnetosphere=DegreeOneMagnetosphere(),
        rc=rc,
    )


def _chaos(path: Path, rc: RcIndex) -> ReferenceModel:
    chaos = read_chaos(path)
    # The file does not say which version it holds; only its name does.
    version = re.search(r"CHAOS[-_ ]?((\d+)(?:[.-]x?\d+)?)", path.stem, re.IGNORECASE | re.ASCII)
    spans = [chaos.core_breaks_mjd2000, *(line.breaks_mjd2000 for line in chaos.baselines)]
    return ReferenceModel(
        description=f"CHAOS-{version[1]}" if version else f"CHAOS ({path.name})",
        tag=f"CHAOS{version[2]}" if version else "CHAOS",
        coarse=False,
        files={
            "model": path,
            "rc": rc.path,
            "gsm_spectrum": constants.GSM_SPECTRUM_FILE,
            "sm_spectrum": constants.SM_SPECTRUM_FILE,
        },
        span_mjd2000=np.array([max(span[0] for span in spans), min(span[-1] for span in spans)]),
        core=Core(chaos.core_breaks_mjd2000, chaos.core),
        lithosphere=Expansion.of(chaos.static[None], "internal"),
        magnetosphere=ChaosMagnetosphere(chaos),
        rc=rc,
    )


def _with_lithosphere(model: ReferenceModel, path: Path) -> ReferenceModel:
    """Take the file's degrees above the core's, which holds all of the field up to there."""
    coefficients = read_shc(path).coefficients
    remedy = "Set `lithosphere` in [reference] to a static model of the crust, such as LCS-1.shc."
    if len(coefficients) > 1:
        raise InputError(f"{path}: changes with time ({len(coefficients)} epochs). {remedy}")
    degree = model.core.max_degree
    coefficients[:, : degree * (degree + 2)] = 0
    if not coefficients.any():
        raise InputError(f"{path}: holds nothing above degree {degree}, the core's last. {remedy}")
    return replace(
        model,
        description=f"{model.description}, lithosphere from {path.name}",
        files={**model.files, "lithosphere": path},
        lithosphere=Expansion.of(coefficients, "internal"),
    )
