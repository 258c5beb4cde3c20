"""The mistakes that stop a build, unless the mission file overrules them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.inspection import FindingName
from platmag.producer.inspection.attitude import attitude_finding
from platmag.producer.inspection.case import Case
from platmag.producer.inspection.clock import clock_finding
from platmag.producer.inspection.orbit import orbit_finding
from platmag.producer.inspection.sample import Sampler
from platmag.producer.inspection.step import step_finding
from platmag.producer.inspection.units import unit_finding
from platmag.reference.field import ReferenceModel
from platmag.streams.track import TrackReader
from platmag.threads import single_threaded_blas

# Of the field's own variation. Housekeeping, such as torquer currents, may explain very much.
_HOPELESS_SHARE, _HOPELESS_SHARE_WITH_HOUSEKEEPING = 0.3, 0.7

# Each check trusts what the earlier ones looked at.
_CHECKS: dict[FindingName, Callable[[Case], str | None]] = {
    "orbit": orbit_finding,
    "attitude": attitude_finding,
    "clock": clock_finding,
    "step": step_finding,
}


@dataclass(frozen=True)
class Finding:
    name: FindingName
    sentence: str
    overruled: bool

    @property
    def advice(self) -> str:
        return f'{self.sentence} To build regardless, add "{self.name}" to `overrule` in [inspect].'


def find(case: Case) -> list[Finding]:
    if not len(case.sample.tai_us):
        return []
    overruled = case.sampler.settings.inspect.overrule
    found: dict[FindingName, str | None] = {"unit": unit_finding(case)}
    for name, check in _CHECKS.items():
        found[name] = check(case)
        if found[name] and name not in overruled:
            break
    if not any(found.get(name) for name in _CHECKS):
        found["residual"] = _residual_finding(case)
    return [Finding(name, text, name in overruled) for name, text in found.items() if text]


def require_no_findings(mission: Mission, reader: TrackReader, model: ReferenceModel) -> list[str]:
    """Refuse a mission that has findings. Returns the names of those that its file overrules."""
    with single_threaded_blas():
        findings = find(Case.of(Sampler(mission, reader, model)))
    if standing := [finding for finding in findings if not finding.overruled]:
        raise InputError("\n".join(f"{mission.path}: {finding.advice}" for finding in standing))
    return [finding.name for finding in findings]


def _residual_finding(case: Case) -> str | None:
    housekeeping = case.sampler.settings.housekeeping
    share = _HOPELESS_SHARE_WITH_HOUSEKEEPING if housekeeping else _HOPELESS_SHARE
    if not share * case.field_spread < case.misfit < np.inf:
        return None
    return (
        f"The readings do not follow the Earth's field: a linear calibration leaves "
        f"{case.misfit:,.0f} nT, and none of the usual mistakes explains that. Check `sensors`, "
        "each `time`, and the columns and `frame` of [orbit] and [attitude]."
    )
