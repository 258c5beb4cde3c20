"""Rules that find rows whose values are wrong. Their limits come from training rows alone."""

from platmag.producer.application.outliers.residuals import ResidualRule
from platmag.producer.application.outliers.three_sigma import ThreeSigmaRule

OutlierRule = ResidualRule | ThreeSigmaRule
