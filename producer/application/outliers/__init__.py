"""Rules that find rows whose values are wrong. Their limits come from training rows alone."""

from platmag.producer.application.outliers.residuals import ResidualRule
from platmag.producer.application.outliers.three_sigma import ThreeSigmaRule
from platmag.producer.calibration.data import Prediction
from platmag.producer.preparation.rows import AlignedRows

OutlierRule = ResidualRule | ThreeSigmaRule


def fit_outlier_rule(name: str, training: AlignedRows, prediction: Prediction) -> OutlierRule:
    return (
        ThreeSigmaRule.fit(training)
        if name == "three-sigma"
        else ResidualRule.fit(training, prediction)
    )
