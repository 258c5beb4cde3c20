"""The mission's reference field by chaosmagpy's synthesis, which shares nothing with ours."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from chaosmagpy import basicConfig, coordinate_utils, data_utils, load_CHAOS_matfile, model_utils
from chaosmagpy.chaos import BaseModel
from scipy.interpolate import make_interp_spline

from platmag.arrays import Floats, Times
from platmag.mission import Mission
from platmag.reference import constants
from platmag.reference.rc_index import load_rc
from platmag.reference.shc import read_shc
from platmag.times import mjd2000

_POINTS_AT_ONCE = 600  # at degree 185, chaosmagpy takes 0.3 MB a point

Position = tuple[Floats, Floats, Floats]
"""Radius in km, then colatitude and longitude in degrees."""


def reference_parts(mission: Mission, time: Times, position: Position) -> Floats:
    """Core, lithosphere and magnetosphere: shape (3, n, 3), north, east and centre in nT."""
    with _chaosmagpy_defaults():
        oracle = _Oracle(mission)
        pieces = []
        for first in range(0, len(time), _POINTS_AT_ONCE):
            rows = slice(first, first + _POINTS_AT_ONCE)
            radius_km, colatitude, longitude = (values[rows] for values in position)
            pieces.append(oracle.parts(time[rows], (radius_km, colatitude, longitude)))
    radial, south, east = np.concatenate(pieces, axis=-1).transpose(1, 0, 2)
    return np.stack([-south, east, -radial], axis=-1)


class _Oracle:
    def __init__(self, mission: Mission) -> None:
        model, lithosphere, rc = (
            next(iter(mission.reference_files(key)), None) for key in ("model", "lithosphere", "rc")
        )
        self._rc = load_rc(rc)
        self._chaos = None
        if model and model.suffix.lower() != ".shc":
            self._chaos = load_CHAOS_matfile(str(model))
        self._static: Floats | None = None
        if self._chaos:
            self._core = self._chaos.synth_coeffs_tdep
            self._static = self._chaos.synth_coeffs_static()
            core_size = self._chaos.model_tdep.dim
        else:
            self._core, core_size = _shc_core(model or constants.IGRF_FILE)
        if lithosphere:
            self._static = read_shc(lithosphere).coefficients[0]
            self._static[:core_size] = 0

    def parts(self, time: Times, position: Position) -> Floats:
        """Shape (3, 3, n): for each part, its radial, southward and eastward components."""
        days = mjd2000(time)
        core = _synthesize(self._core(days), position)
        crust = np.zeros_like(core) if self._static is None else _synthesize(self._static, position)
        return np.array([core, crust, self._magnetosphere(days, position, *self._rc.at(time))])

    def _magnetosphere(
        self, days: Floats, position: Position, rc_external: Floats, rc_induced: Floats
    ) -> Floats:
        if self._chaos:
            far = self._chaos.synth_values_gsm(days, *position)
            near = self._chaos.synth_values_sm(days, *position, rc_e=rc_external, rc_i=rc_induced)
            field: Floats = np.add(far, near)
            return field
        dipole = np.array(constants.DIPOLE_NT)
        axis = -dipole / np.linalg.norm(dipole)
        gsm_axis = coordinate_utils.basevectors_gsm(days, dipole)[2][:, [2, 0, 1]]
        external = np.outer(constants.RC_FACTOR * rc_external, axis)
        external += constants.GSM_FIELD_NT * gsm_axis
        induced = np.outer(constants.RC_FACTOR * rc_induced, axis)
        return _synthesize(external, position, "external") + _synthesize(induced, position)


def _shc_core(path: Path) -> tuple[Callable[[Floats], Floats], int]:
    """The coefficients as a function of days since 2000, and their number."""
    shc = read_shc(path)
    size, calendar_years = shc.coefficients.shape[1], "chaos" not in path.name.lower()
    if len(shc.years) == 1:
        return lambda _: shc.coefficients[0], size
    if shc.spline_order == 2 and shc.step == 1:
        epochs = data_utils.dyear_to_mjd(shc.years, leap_year=calendar_years)
        return make_interp_spline(epochs, shc.coefficients, k=1), size
    return BaseModel.from_shc(str(path), leap_year=calendar_years).synth_coeffs, size


def _synthesize(coefficients: Floats, position: Position, source: str = "internal") -> Floats:
    return np.array(model_utils.synth_values(coefficients, *position, source=source))


@contextmanager
def _chaosmagpy_defaults() -> Iterator[None]:
    """Its settings are global and change the physics: set the caller's aside, and restore them."""
    callers = dict(basicConfig)
    basicConfig.fullreset()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        basicConfig.update(callers)
