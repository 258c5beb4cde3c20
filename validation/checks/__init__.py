"""The checks, one to a file."""

from platmag.mission.gate import CheckName
from platmag.validation.checks.conjunctions import Conjunctions
from platmag.validation.checks.coverage import Coverage
from platmag.validation.checks.dst import Dst
from platmag.validation.checks.files import Files
from platmag.validation.checks.inputs import Inputs
from platmag.validation.checks.polar_signal import PolarSignal
from platmag.validation.checks.reference import Reference
from platmag.validation.checks.residuals import Residuals
from platmag.validation.checks.signal_response import SignalResponse
from platmag.validation.checks.structure import Structure
from platmag.validation.checks.train_test_gap import TrainTestGap
from platmag.validation.checks.uncertainty import Uncertainty
from platmag.validation.judging.check import Check

CHECKS: dict[CheckName, type[Check]] = {
    "files": Files,
    "inputs": Inputs,
    "structure": Structure,
    "reference": Reference,
    "coverage": Coverage,
    "residuals": Residuals,
    "train_test_gap": TrainTestGap,
    "conjunctions": Conjunctions,
    "dst": Dst,
    "signal_response": SignalResponse,
    "polar_signal": PolarSignal,
    "uncertainty": Uncertainty,
}
