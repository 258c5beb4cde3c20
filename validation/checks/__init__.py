"""The checks, one to a file."""

from platmag.mission.gate import CheckName
from platmag.validation.checks.conjunctions import ConjunctionsCheck
from platmag.validation.checks.coverage import CoverageCheck
from platmag.validation.checks.dst import DstCheck
from platmag.validation.checks.files import FilesCheck
from platmag.validation.checks.inputs import InputsCheck
from platmag.validation.checks.polar_signal import PolarSignalCheck
from platmag.validation.checks.reference import ReferenceCheck
from platmag.validation.checks.residuals import ResidualsCheck
from platmag.validation.checks.signal_response import SignalResponseCheck
from platmag.validation.checks.structure import StructureCheck
from platmag.validation.checks.train_test_gap import TrainTestGapCheck
from platmag.validation.checks.uncertainty import UncertaintyCheck
from platmag.validation.judging.check import Check

CHECKS: dict[CheckName, type[Check]] = {
    "files": FilesCheck,
    "inputs": InputsCheck,
    "structure": StructureCheck,
    "reference": ReferenceCheck,
    "coverage": CoverageCheck,
    "residuals": ResidualsCheck,
    "train_test_gap": TrainTestGapCheck,
    "conjunctions": ConjunctionsCheck,
    "dst": DstCheck,
    "signal_response": SignalResponseCheck,
    "polar_signal": PolarSignalCheck,
    "uncertainty": UncertaintyCheck,
}
