"""The model and index files of a simulated mission: its own, or copies of real ones."""

import shutil
from pathlib import Path

import numpy as np

from platmag.errors import InputError
from platmag.reference.field import ReferenceModel, load_reference
from platmag.reference.shc import write_shc
from platmag.simulator.activity import read_activity
from platmag.simulator.chance import Chance
from platmag.simulator.index_files import write_indices
from platmag.simulator.nature import Nature
from platmag.simulator.plan import LABEL, Plan

_LITHOSPHERE_DEGREES = (14, 70)
_REAL_FILES = {"model": "CHAOS*.mat", "rc": "RC*.h5", "kp": "SW-All.txt", "dst": "*.wdc"}
_OWN_FILES = {
    "lithosphere": "simulated_lithosphere.shc",
    "kp": "simulated_SW-All.txt",
    "dst": "simulated_dst.wdc",
}


def prepare_reference(
    folder: Path, plan: Plan, chance: Chance, reference: Path | None
) -> tuple[Nature, dict[str, str]]:
    """Put the files in `folder`. Returns the true field, and the keys of `[reference]`."""
    if reference is None:
        files = {key: folder / name for key, name in _OWN_FILES.items()}
        _write_lithosphere(files["lithosphere"], chance)
        model = load_reference(None, files["lithosphere"])
        _check_span(model, plan)
        write_indices(plan, chance, model.rc, files["kp"], files["dst"])
    else:
        files = _find_real_files(reference)
        model = load_reference(files["model"], rc=files["rc"])
        _check_span(model, plan)
        # Under the same names, so that the mission builds from either folder.
        for path in files.values():
            shutil.copyfile(path, folder / path.name)
    activity = read_activity(plan, model.rc, files["kp"], files["dst"])
    names = {"model": "igrf"} | {key: path.name for key, path in files.items()}
    return Nature(plan, chance, model, activity), names | {"f107": names["kp"]}


def _check_span(model: ReferenceModel, plan: Plan) -> None:
    first = max(model.span_mjd2000[0], model.rc.days_mjd2000[0])
    last = min(model.span_mjd2000[-1], model.rc.days_mjd2000[-1])
    covered = np.datetime64("2000-01-01") + np.array([np.ceil(first), np.floor(last)], "m8[D]")
    if plan.span[0] < covered[0] or plan.span[1] > covered[1]:
        raise InputError(
            f"Cannot simulate {plan.days:g} days from {plan.start:%Y-%m-%d}: "
            f"{model.files['model'].name} and {model.rc.path.name} together cover "
            f"{covered[0]} to {covered[1]}. Change the start or the days."
        )


def _find_real_files(reference: Path) -> dict[str, Path]:
    if not reference.is_dir():
        wanted = ", ".join(_REAL_FILES.values())
        raise InputError(f"{reference}: no such folder. Give a folder that holds {wanted}.")
    found = {key: sorted(reference.glob(pattern)) for key, pattern in _REAL_FILES.items()}
    problems = []
    for key, paths in found.items():
        if not paths:
            problems.append(f"{reference}: no file matches {_REAL_FILES[key]}. Add one.")
        elif len(paths) > 1:
            names = ", ".join(path.name for path in paths)
            problems.append(f"{reference}: {names} all match {_REAL_FILES[key]}. Keep only one.")
    if problems:
        raise InputError("\n".join(problems))
    return {key: paths[0] for key, paths in found.items()}


def _write_lithosphere(path: Path, chance: Chance) -> None:
    """Random coefficients whose power at the surface rises from 10 to 38 nT^2 per degree."""
    first, last = _LITHOSPHERE_DEGREES
    degrees = np.arange(1, last + 1)
    power = 40 * (1 - np.exp((8 - degrees) / 22)) * (degrees >= first)
    spread = np.sqrt(np.abs(power) / ((degrees + 1) * (2 * degrees + 1)))
    coefficients = chance.generator("lithosphere").normal(0, np.repeat(spread, 2 * degrees + 1))
    write_shc(path, np.round(coefficients, 5), 2010.0, f"{LABEL} A random lithosphere.")
