"""Scores a release of a simulated mission against the truth, beside the informed fit."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr
from simulator.informed_fit import informed_error
from simulator.plain_fits import rms

_FIT_SOURCES = ("informed_fit.py", "informed_forms.py", "plain_fits.py")


@dataclass(frozen=True)
class TruthFigures:
    """Errors are rms over the noise floor, signals the share kept, and either NaN if absent."""

    low: float
    high: float
    polar_north: float
    polar_south: float
    daytime: float
    storm: float
    while_on: dict[str, float]
    """The error at all latitudes, for each effect that is on only part of the time."""


@dataclass(frozen=True)
class ReleaseScore:
    product: TruthFigures
    reachable: TruthFigures
    flagged: float
    """Of the magnetometers' rows. One that the release lacks counts as flagged."""
    covered: float
    """The share of errors within two B_ERR."""
    covered_high: float

    @property
    def ratio_low(self):
        return self.product.low / self.reachable.low

    @property
    def ratio_high(self):
        return self.product.high / self.reachable.high


def score(simulation_folder, release_folder, keep=False):
    """On all unflagged rows, storms included. `keep` stores the informed fit beside the mission.

    A planted fault that the release leaves unflagged counts against it, but not against the
    informed fit, which would have flagged it.
    """
    folder = Path(simulation_folder)
    truth = xr.load_dataset(folder / "truth.nc")
    months = map(xr.load_dataset, sorted(Path(release_folder).glob("netcdf/*.nc")))
    product = xr.concat([m[["B_NEC", "B_ERR", "B_FLAG", "NaN_FLAG"]] for m in months], "Timestamp")
    product = product.isel(Timestamp=(product.B_FLAG == 0) & (product.NaN_FLAG == 0))
    rows = truth.indexes["Timestamp"].get_indexer(product.indexes["Timestamp"])
    assert (rows >= 0).all(), "The release has times that the magnetometers' files lack"
    good = truth.isel(Timestamp=rows)

    error = product.B_NEC.values - good.B_NEC.values
    assert np.isfinite(error).all()
    assert np.isfinite(product.B_ERR.values).all()
    covered = np.abs(error) < 2 * product.B_ERR.values
    informed = (_kept_informed_error(folder) if keep else informed_error(folder))[rows]
    return ReleaseScore(
        figures(good, error),
        figures(good, informed),
        1 - len(rows) / truth.sizes["Timestamp"],
        float(covered.mean()),
        float(covered[np.abs(good.QDLatitude.values) > 60].mean()),
    )


def figures(truth, error):
    """Of an error in NEC on the rows of `truth`, where it is not NaN."""
    known, latitude = ~np.isnan(error).any(axis=1), truth.QDLatitude.values
    low = np.abs(latitude) < 50

    def floors(rows):
        chosen = error[rows & known]
        return rms(chosen) / float(truth.noise_floor) if chosen.size else np.nan

    def kept(name, rows):
        signal = truth[name].values[rows & known].astype(float)
        power = np.vdot(signal, signal)
        return 1 + np.vdot(error[rows & known], signal) / power if power else np.nan

    return TruthFigures(
        floors(low),
        floors(np.abs(latitude) > 60),
        kept("B_POLAR_NEC", latitude > 60),
        kept("B_POLAR_NEC", latitude < -60),
        kept("B_DAY_NEC", low),
        kept("B_STORM_NEC", low),
        {name[3:]: floors(truth[name].values != 0) for name in truth if name.startswith("ON_")},
    )


def _kept_informed_error(folder):
    """It is fitted again when the fit's code has changed."""
    code = b"".join(Path(__file__).with_name(name).read_bytes() for name in _FIT_SOURCES)
    path = folder / f"informed_{hashlib.sha256(code).hexdigest()[:12]}.npy"
    if not path.exists():
        for outdated in folder.glob("informed_*.npy"):
            outdated.unlink()
        partial = path.with_suffix(".partial.npy")
        np.save(partial, informed_error(folder))
        partial.rename(path)
    return np.load(path)
