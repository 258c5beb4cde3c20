"""Write the package's fit of quasi-dipole coordinates. Needs apexpy.

    python scripts/fit_quasi_dipole.py

apexpy's coordinates are the direction of a vector that is a polynomial in position, and linear in
time between epochs. It does not return the vector's length, so the fit asks for the right
direction and only weakly for unit length. That matches apexpy to its own single precision.
"""

import apexpy
import numpy as np

from platmag.arrays import Floats
from platmag.frames import from_geocentric
from platmag.reference.quasi_dipole import (
    FIT_FILE,
    SUN_HEIGHT_KM,
    height_functions,
    surface_functions,
)

YEARS = np.arange(1995, 2031, 5)
HEIGHTS_KM = [50.0, 300.0, 700.0, 1300.0, 2200.0, 6000.0, SUN_HEIGHT_KM]
POINTS_PER_HEIGHT = 300
LENGTH_WEIGHT = 1e-3


def fit_epoch(year: int) -> Floats:
    """Coefficients of shape (3, height functions, surface functions)."""
    random = np.random.default_rng(0)
    height_km = np.repeat(HEIGHTS_KM, POINTS_PER_HEIGHT)
    ones = np.ones_like(height_km)
    latitude = np.degrees(np.arcsin(random.uniform(-1, 1, len(ones))))
    longitude = random.uniform(-180, 180, len(ones))
    qd_latitude, qd_longitude = apexpy.Apex(float(year)).geo2qd(latitude, longitude, height_km)
    direction = from_geocentric(qd_latitude, qd_longitude, ones)

    surface = surface_functions(from_geocentric(latitude, longitude, ones))
    along = direction[:, :, None] * direction[:, None, :]
    weights = np.eye(3) - (1 - LENGTH_WEIGHT) * along
    design = np.einsum("nij,hn,sn->nijhs", weights, height_functions(height_km), surface)
    target = LENGTH_WEIGHT * direction.ravel()
    solution = np.linalg.lstsq(design.reshape(len(target), -1), target)[0]
    return solution.reshape(design.shape[2:])


if __name__ == "__main__":
    np.savez(FIT_FILE, years=YEARS, coefficients=np.array([fit_epoch(year) for year in YEARS]))
    print(f"Wrote {FIT_FILE} from apexpy {apexpy.__version__}")
