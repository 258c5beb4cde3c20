"""What is believed of each source before any data. docs/studies.md gives the numbers' origin."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from platmag.arrays import Floats, Ints
from platmag.errors import InputError

Size = Annotated[float, Field(ge=1e-6, le=1e12)]
Slope = Annotated[float, Field(ge=0, le=8)]


class _Prior(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class CorePrior(_Prior):
    degree: int = Field(15, ge=1, le=20)
    dipole_power: Size = 1.8e9
    dipole_years: Size = 920
    power: Size = 1.09e9
    ratio: float = Field(0.283, ge=0.01, le=0.9)
    years: Size = 500
    slope: Slope = 1.12

    def spectrum(self, degree: Ints) -> Floats:
        """In nT^2 at the surface."""
        return np.where(degree == 1, self.dipole_power, self.power * self.ratio**degree)

    def time_scale_years(self, degree: Ints) -> Floats:
        """The root of the field's power over that of its secular variation."""
        return np.where(degree == 1, self.dipole_years, self.years * degree**-self.slope)


class LithospherePrior(_Prior):
    degree: int = Field(60, ge=2, le=1000)
    power: Size = 0.283
    slope: Slope = 1.37
    decay: float = Field(67, ge=10, le=1e12)

    def spectrum(self, degree: Ints) -> Floats:
        power: Floats = self.power * degree**self.slope * np.exp(-degree / self.decay)
        return power


class FastPrior(_Prior):
    """Each coefficient of degree n has the standard deviation `size` / n^`slope`, in nT."""

    degree: int = Field(ge=0, le=20)
    order: int = Field(ge=0)
    size: Size
    slope: Slope
    days: Size


class CalibrationPrior(_Prior):
    """The error of each platform's offsets, scale and alignment: each term's size, in nT."""

    size: Size = 2
    days: Size = 30


class NoisePrior(_Prior):
    """The field that no source describes, in nT in each row."""

    low_latitude: Size = 2
    polar: Size = 25


class Priors(_Prior):
    core: CorePrior = Field(default_factory=CorePrior.model_construct)
    lithosphere: LithospherePrior = Field(default_factory=LithospherePrior.model_construct)
    remote: FastPrior = FastPrior(degree=2, order=0, size=12.6, slope=4.6, days=3650)
    close: FastPrior = FastPrior(degree=2, order=2, size=17, slope=4.4, days=10)
    fluctuating: FastPrior = FastPrior(degree=3, order=1, size=9.4, slope=3, days=0.6)
    induced: FastPrior = FastPrior(degree=4, order=1, size=4.6, slope=2, days=0.6)
    field_aligned: FastPrior = FastPrior(degree=3, order=1, size=1, slope=1, days=0.02)
    calibration: CalibrationPrior = CalibrationPrior()
    noise: NoisePrior = NoisePrior()


def load_priors(path: Path | None, degree: int | None, base: Priors) -> Priors:
    """`base`, with what a TOML file changes, and the lithosphere to `degree`."""
    tables: dict[str, Any] = base.model_dump()
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        for name, table in given.items():
            tables[name] = tables.get(name, {}) | table if isinstance(table, dict) else table
        if degree is not None and isinstance(tables["lithosphere"], dict):
            tables["lithosphere"]["degree"] = degree
        priors = Priors.model_validate(tables)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path or 'The priors'}: {key}: {problem['msg']}.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as TOML: {error}. Mend the file.") from error
    if priors.lithosphere.degree <= priors.core.degree:
        raise InputError(
            f"Degree {priors.lithosphere.degree} leaves no lithosphere above the core's "
            f"{priors.core.degree}. Give a higher degree."
        )
    return priors
