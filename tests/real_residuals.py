"""Figures of a real release, where the truth is unknown: its residual from the reference."""

import numpy as np
import xarray as xr


class RealResiduals:
    def __init__(self, product):
        self.field, self.error = product.B_NEC.values, product.B_ERR.values
        reference = (product.B_COR_NEC + product.B_LIT_NEC + product.B_EXT_NEC).values
        self.vector = self.field - reference
        assert np.isfinite(self.vector).all()
        assert np.isfinite(self.error).all()
        self.strength = np.linalg.norm(self.field, axis=1) - np.linalg.norm(reference, axis=1)
        self.time, self.latitude = product.Timestamp.values, product.QDLatitude.values
        self.mlt, self.split = product.MLT.values, product.SPLIT.values
        self.good = (product.B_FLAG.values == 0) & (product.NaN_FLAG.values == 0)
        self.quiet = product.KP_DST_FLAG.values == 0
        self.northward = np.gradient(product.Latitude.values) > 0
        self.low = np.abs(self.latitude) < 50

    @staticmethod
    def of_release(path):
        months = map(xr.load_dataset, sorted(path.glob("netcdf/*.nc")))
        return RealResiduals(xr.concat(months, "Timestamp", data_vars="minimal"))

    @property
    def held_out(self):
        """The mean absolute residual: of the vector below 50 degrees, of the strength above 60."""
        test, polar = self.split == 2, np.abs(self.latitude) > 60
        return np.abs(self.vector[test & self.low]).mean(), np.abs(
            self.strength[test & polar]
        ).mean()

    @property
    def northern_dusk(self):
        """From 50 to 60 degrees on quiet days: the vector's rms, and the share of good rows."""
        rows = self.quiet & (np.abs(self.latitude - 55) < 5) & (np.abs(self.mlt - 18) < 3)
        squares = np.sum(self.vector[rows & self.good] ** 2, axis=1)
        return np.sqrt(squares.mean()), self.good[rows].mean()

    def covered(self, rows):
        """The share of the residuals within two B_ERR: the least of a band and pass, and of all."""
        rows = rows & self.good & self.quiet & (np.abs(self.latitude) < 55)
        within = (np.abs(self.vector) < 2 * self.error)[rows].mean(axis=1)
        band = (2 * (self.latitude // 5) + self.northward)[rows]
        return min(within[band == each].mean() for each in np.unique(band)), within.mean()
