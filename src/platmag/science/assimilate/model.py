"""The field model that the filter gives: its SHC files, and its spectra."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from platmag.arrays import Floats
from platmag.reference.gauss import Gauss, decimal_year, spectrum
from platmag.reference.shc import write_shc
from platmag.science.assimilate.kalman import Estimate
from platmag.science.output import SIMULATED_LABEL

_FORECAST_YEARS = 5
_WEAKEST_DIPOLE_NT = 1000


@dataclass(frozen=True)
class FieldModel:
    epoch: np.datetime64
    mean: Gauss
    std: Gauss

    @classmethod
    def of(cls, estimate: Estimate, core_size: int, epoch: np.datetime64) -> Self:
        def gauss(changing: Floats, static: Floats) -> Gauss:
            field = np.append(changing[core_size : 2 * core_size], static[2 * core_size :])
            return Gauss(field, changing[:core_size])

        changing_std = np.sqrt(np.diag(estimate.changing_covariance))
        std = gauss(changing_std, np.sqrt(estimate.static_variance))
        return cls(epoch, gauss(estimate.changing_mean, estimate.static_mean), std)

    @property
    def core_degree(self) -> int:
        return math.isqrt(len(self.mean.secular_variation))

    def crust(self, field: Floats) -> Floats:
        """Those of a field's coefficients that the model takes for the lithosphere."""
        crust = field[: len(self.mean.field)].copy()
        crust[: len(self.mean.secular_variation)] = 0
        return crust

    def write(self, folder: Path, *, simulated: bool) -> None:
        year, rate = round(decimal_year(self.epoch), 4), self.mean.secular_variation
        ahead = np.array([0.0, _FORECAST_YEARS])
        core = self.mean.field[: len(rate)] + np.outer(ahead, rate)
        files: dict[str, tuple[Floats, float | Floats, str]] = {
            "mean": (self.mean.field, year, "Core and lithosphere, nT"),
            "std": (self.std.field, year, "Standard deviation of core and lithosphere, nT"),
            "sv_mean": (rate, year, "Secular variation, nT a year"),
            "sv_std": (self.std.secular_variation, year, "Its standard deviation, nT a year"),
            "core": (core, year + ahead, "The core, continued in a straight line, nT"),
            "lithosphere": (self.crust(self.mean.field), year, "The lithosphere alone, nT"),
        }
        for name, (coefficients, years, what) in files.items():
            comment = f"{SIMULATED_LABEL}\n" * simulated + f"{what}\nBy platmag, for {self.epoch}"
            write_shc(folder / f"{name}.shc", coefficients, years, comment)

    def spectra(self, given: Gauss | None) -> dict[str, dict[str, Any]]:
        """By degree from 1, at the surface. NaN where the given model has nothing to say."""
        spectra = {}
        for name in ("field", "secular_variation"):
            mean = getattr(self.mean, name)
            spectra[name] = {"mean": spectrum(mean), "std": spectrum(getattr(self.std, name))}
            if given is None or not len(theirs := getattr(given, name)):
                continue
            if name == "field" and abs(theirs[0]) < _WEAKEST_DIPOLE_NT:
                theirs = self.crust(theirs)
            theirs = np.pad(theirs, (0, len(mean)))[: len(mean)]
            power = np.where(spectrum(theirs) > 0, spectrum(theirs), np.nan)
            spectra[name] |= {
                "difference": np.where(power > 0, spectrum(mean - theirs), np.nan),
                "correlation": spectrum(mean, theirs) / np.sqrt(power * spectrum(mean)),
            }
        return spectra
