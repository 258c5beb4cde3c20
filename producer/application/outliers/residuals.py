"""The default rule: residuals that nature does not make."""

from typing import Literal

import numpy as np

from platmag.arrays import Bools
from platmag.producer.application.outliers.attitude import TESTABLE_LATITUDE, bad_attitude
from platmag.producer.application.outliers.clipping import clipped
from platmag.producer.application.outliers.evidence import BRIEF_S, FaultEvidence
from platmag.producer.application.outliers.glitches import between_jumps, glitches, jumps
from platmag.producer.application.outliers.gross import beyond_doubt, with_flanks
from platmag.producer.application.outliers.windows import mostly
from platmag.producer.application.outliers.wrapping import wrapped
from platmag.producer.calibration.data import Prediction
from platmag.producer.calibration.fitted import Fitted
from platmag.producer.calibration.robust import robust_sigma
from platmag.producer.preparation.rows import AlignedRows
from platmag.product.schema import LOW_LATITUDE, BFlag

_KNOWN_FAULTS = int(BFlag.INTERPOLATED_ACROSS_GAP | BFlag.EXCLUDED)


class ResidualRule(Fitted):
    rule: Literal["residuals"] = "residuals"
    sigma_nt: float

    @staticmethod
    def fit(training: AlignedRows, prediction: Prediction) -> "ResidualRule":
        residuals = prediction.field - training.reference_satellite
        low = np.abs(training.qd_latitude) < LOW_LATITUDE
        return ResidualRule(sigma_nt=robust_sigma(residuals[low]).max())

    def flag(self, rows: AlignedRows, prediction: Prediction) -> Bools:
        evidence = FaultEvidence.gather(rows, prediction, self.sigma_nt)
        overflowed = (clipped(rows.readings) | wrapped(rows)).any(axis=1)
        brief, jump, gross = glitches(evidence), jumps(evidence), beyond_doubt(evidence)
        faults = overflowed | with_flanks(
            evidence, gross & ~overflowed, brief & ~overflowed, between_jumps(evidence, jump)
        )
        # Sensors may disagree if one is out for a while, and the others agree.
        out = prediction.outvoted & mostly(prediction.outvoted, evidence.seconds, BRIEF_S)
        # A row with a known fault of its own says nothing about the attitude around it.
        doubtful = overflowed | brief | prediction.filled | (rows.b_flag & _KNOWN_FAULTS > 0)
        testable = evidence.calm & (np.abs(rows.qd_latitude) < TESTABLE_LATITUDE) & ~doubtful
        return faults | (prediction.disputed & ~out) | bad_attitude(evidence, testable, jump)
