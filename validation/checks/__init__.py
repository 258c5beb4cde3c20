"""The checks, one to a file."""

from platmag.mission.gate import CheckName
from platmag.validation.check import Check
from platmag.validation.checks.coverage import Coverage
from platmag.validation.checks.files import Files
from platmag.validation.checks.inputs import Inputs
from platmag.validation.checks.reference import Reference
from platmag.validation.checks.residuals import Residuals
from platmag.validation.checks.structure import Structure
from platmag.validation.checks.train_test_gap import TrainTestGap

CHECKS: dict[CheckName, type[Check]] = {
    "files": Files,
    "inputs": Inputs,
    "structure": Structure,
    "reference": Reference,
    "coverage": Coverage,
    "residuals": Residuals,
    "train_test_gap": TrainTestGap,
}
