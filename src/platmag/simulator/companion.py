"""A CHAMP-like second satellite, written in the layout of Swarm's files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from cdflib.cdfwrite import CDF  # type: ignore[import-untyped]

from platmag.frames import lengths
from platmag.simulator.chance import Chance
from platmag.simulator.faults import Faults
from platmag.simulator.flight import CircularOrbit
from platmag.simulator.nature import Nature
from platmag.simulator.plan import DAY_S, LABEL, STEP_S, SimulatedMonth

_STEP_S = 15
_NOISE_NT = 0.4
_FIRST_MEETING_S = 0.5 * DAY_S
_CDF_EPOCH_OF_1970_MS = 62_167_219_200_000
_UNITS = {"Latitude": "deg", "Longitude": "deg", "Radius": "m", "B_NEC": "nT", "F": "nT"}


def companion_orbit(orbit: CircularOrbit) -> CircularOrbit:
    """It shares the first satellite's node, and is overtaken every three days."""
    higher = replace(orbit, altitude_km=345.0, inclination_degrees=87.3)
    meeting = np.array([_FIRST_MEETING_S])
    return replace(higher, phase_at_start=float((orbit.phase(meeting) - higher.phase(meeting))[0]))


def write_companion(
    path: Path,
    month: SimulatedMonth,
    orbit: CircularOrbit,
    nature: Nature,
    chance: Chance,
    faults: Faults,
) -> None:
    blocks = [_observe(ticks, orbit, nature, chance, faults) for ticks in month.blocks]
    with CDF(path, cdf_spec={"Compressed": 0}) as cdf:
        cdf.write_globalattrs({"TITLE": {0: "A CHAMP-like satellite"}, "SIMULATED": {0: LABEL}})
        for name in blocks[0]:
            values = np.concatenate([block[name] for block in blocks])
            kind = CDF.CDF_UINT1 if name.startswith("Flags") else CDF.CDF_DOUBLE
            layout = {
                "Variable": name,
                "Data_Type": CDF.CDF_EPOCH if name == "Timestamp" else kind,
                "Num_Elements": 1,
                "Rec_Vary": True,
                "Dim_Sizes": list(values.shape[1:]),
                "Compress": 0,
            }
            cdf.write_var(layout, {"UNITS": _UNITS.get(name, "-")}, values)


def _observe(
    ticks: range, orbit: CircularOrbit, nature: Nature, chance: Chance, faults: Faults
) -> dict[str, np.ndarray]:
    first, last = np.ceil(np.array([ticks.start, ticks.stop]) * STEP_S / _STEP_S)
    seconds = np.arange(first, last) * _STEP_S
    seconds = seconds[~orbit.plan.utc(seconds)[1]]
    field = nature.along(seconds, orbit.position_km(seconds))
    noise = chance.generator(f"companion {ticks.start}").normal(0, _NOISE_NT, (len(seconds), 4))
    b_nec = field.b_nec + noise[:, :3]

    # Flagged rows are really wrong, as they are in Swarm's files.
    no_vector = faults.episodes("companion off", seconds, 2 * DAY_S, (300, 900))
    no_attitude = faults.episodes("companion blinded", seconds, DAY_S, (300, 900))
    b_nec[no_attitude] += np.cross([0.002, -0.003, 0.002], b_nec[no_attitude])
    b_nec[no_vector] = 0
    clear = np.zeros(len(seconds), np.uint8)
    return {
        "Timestamp": (field.time.astype(np.int64) + _CDF_EPOCH_OF_1970_MS).astype(float),
        "Latitude": field.latitude,
        "Longitude": field.longitude,
        "Radius": field.radius_km * 1000,
        "B_NEC": b_nec,
        "F": lengths(field.b_nec) + noise[:, 3],
        "Flags_F": clear,
        "Flags_B": np.where(no_vector, 255, clear),
        "Flags_q": np.where(no_attitude, 255, clear),
        "Flags_Platform": clear,
    }
