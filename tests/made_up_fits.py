"""Arrays with known answers, for the solver and for what follows the states."""

from dataclasses import fields

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.frames import unit_vectors
from platmag.producer.calibration.data import Prediction
from platmag.producer.calibration.following.residuals import ResidualSeries
from platmag.producer.calibration.solver.equations import Equations
from platmag.producer.calibration.solver.keeping import Trial
from platmag.producer.calibration.solver.observations import Observations
from platmag.producer.calibration.solver.weights import Weights
from platmag.producer.calibration.solver.windows import Windows
from platmag.producer.preparation.rows import AlignedRows

START = np.datetime64("2011-03-05T00:00:00", "ms")
PERIOD_S = 5550.0


def levels(misfit, noise_nt=1.0, fold=None):
    """`misfit` has shape (rows, 3, sensors), and each sensor has white noise of this size."""
    rows = np.arange(len(misfit))
    weight = np.full(len(rows), misfit.shape[2] / noise_nt**2)
    weights = Weights(np.tile([0.0, 0.0, 1.0], (len(rows), 1)), weight, weight)
    return Observations(rows, False, misfit, weights, rows % 5 if fold is None else fold)


def equations_of(blocks, tables):
    return Equations.of(blocks, tables, {})


def surplus_of(equations, key, penalty=None, *, inside=True):
    """Of one block beside all the others, whether it starts in the fit or out of it."""
    keys = [each for each in equations.places if inside or each != key]
    penalty = equations.penalty if penalty is None else penalty
    trial = Trial(equations, penalty, equations.places_of(keys))
    return trial.surplus(equations.places[key], common=equations.blocks[key].common)


class Orbit:
    """A dipole's field on a polar orbit, in the frame of a satellite that points down."""

    def __init__(self, days=3.0, step_s=16.0, seed=0):
        self.random = np.random.default_rng(seed)
        self.seconds = np.arange(0, days * 86_400, step_s)
        self.time = START + (1000 * self.seconds).astype("m8[ms]")
        self.windows, self.rows = Windows.of(self.time), len(self.time)
        self.angle = 2 * np.pi * self.seconds / PERIOD_S
        self.latitude = np.degrees(np.arcsin(np.sin(self.angle)))
        self.low, self.northward = np.abs(self.latitude) < 50, np.cos(self.angle) > 0
        self.field = self.field_at(self.seconds)
        self.rate = self.field_at(self.seconds + 0.5) - self.field_at(self.seconds - 0.5)
        self.direction = unit_vectors(self.field)

    @staticmethod
    def field_at(seconds):
        angle, day = 2 * np.pi * seconds / PERIOD_S, 2 * np.pi * seconds / 86_400
        return 25_000 * np.column_stack([np.cos(angle), 0.2 * np.sin(day), 2 * np.sin(angle)])

    def noise(self, size_nt=1.0):
        return self.random.normal(0, size_nt, (self.rows, 3))

    def smooth(self, size_nt, lasting_s):
        """Three random series that change over this time."""
        periods = lasting_s * self.random.uniform(4, 16, (20, 3))
        phases = self.random.uniform(0, 2 * np.pi, periods.shape)
        waves = np.sin(2 * np.pi * self.seconds[:, None, None] / periods + phases)
        return size_nt * waves.sum(axis=1) / np.sqrt(10)

    def nature(self):
        """Smooth currents of 2 nT everywhere, and rough ones of 100 nT across the polar field."""
        oval = np.exp(-(((np.abs(self.latitude) - 70) / 5) ** 2))[:, None]
        rough = self.smooth(100, 60) + self.noise(20)
        return self.smooth(2, 200) + oval * np.cross(self.direction, rough)

    def series(self, residual):
        return ResidualSeries(self.windows, residual, self.direction, self.low)

    def aligned(self, late_s=0.0):
        """Quiet rows that were read so much later than their times."""
        turn = Rotation.from_rotvec(np.outer(self.angle, [0.0, 0.6, 0.8]))
        zeros, vectors = np.zeros(self.rows), np.zeros((self.rows, 3))
        known = {
            "time": self.time,
            "qd_latitude": self.latitude,
            "q_satellite_to_nec": turn.as_quat(),
            "core_nec": turn.apply(self.field),
            "lithosphere_nec": vectors,
            "external_nec": vectors,
            "reference_satellite": self.field_at(self.seconds + late_s),
            "reference_rate": self.rate,
            "quiet": zeros == 0,
            "b_flag": zeros.astype(np.int8),
        }
        return AlignedRows(
            **{each.name: known.get(each.name, zeros) for each in fields(AlignedRows)}
        )


def predicted(field, error_nt=1.0):
    covariance, none = (
        np.tile(error_nt**2 * np.eye(3), (len(field), 1, 1)),
        np.zeros(len(field), bool),
    )
    return Prediction(field, covariance, none, none, none)
