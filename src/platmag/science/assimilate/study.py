"""`platmag assimilate`, from its inputs to its folder."""

from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np

from platmag.errors import InputError
from platmag.progress import say
from platmag.reference.gauss import read_gauss
from platmag.science.assimilate.model import FieldModel
from platmag.science.assimilate.page import assimilation_page
from platmag.science.assimilate.priors import Priors, load_priors
from platmag.science.assimilate.satellites import Satellites
from platmag.science.assimilate.state import STATE_NAME, State
from platmag.science.output import Study, is_simulated_model, study_folder, write_study


def assimilate(
    inputs: list[Path],
    out: Path,
    *,
    degree: int | None,
    step_s: float,
    priors: Path | None,
    state: Path | None,
    epoch: date | str | None,
    model: Path | None,
    rc: Path | None,
) -> Study:
    if not 1 <= step_s <= 1800:
        raise InputError(f"Cannot take a row every {step_s:g} s. Give a step from 1 to 1800 s.")
    wanted = _parsed(epoch)
    with study_folder(out) as folder:
        run = _start(state, priors, degree)
        satellites, history = Satellites(inputs, rc), run.history
        # These two would otherwise come to light only after the long work.
        if satellites.end and wanted:
            _check_epoch(wanted, satellites.end)
        if satellites.end and model:
            read_gauss(model, wanted or satellites.end)
        before = history.values
        run.add_platforms(list(satellites.releases))
        for number, month in enumerate(satellites.months, 1):
            if values := satellites.read(month, history.priors, step_s, history.platforms):
                run.take(values, f"Assimilating {month}, {number}/{len(satellites.months)}")
        if history.values == before and (inputs or not state):
            raise InputError(
                "The inputs hold no quiet, unflagged rows to assimilate. "
                "Give releases, or CHAMP or Swarm files, that do."
            )
        history.inputs += satellites.names
        history.simulated |= satellites.simulated
        first, last = np.array([history.first_ms, history.last_ms], "M8[ms]")
        _check_epoch(wanted or last, last)
        say("Solving")
        estimate = run.estimate(wanted or last)
        result = FieldModel.of(estimate, run.sources.core_size, wanted or last)
        given = read_gauss(model, result.epoch) if model else None
        run.save(folder / STATE_NAME)
        result.write(folder, simulated=history.simulated)
        numbers = {
            "epoch": str(result.epoch),
            "start": str(first),
            "end": str(last),
            "inputs": history.inputs,
            "values": history.values,
            "misfit": np.sqrt(max(estimate.chi_squared, 0) / history.values),
            "model": model.name if model else None,
            "priors": history.priors,
            **result.spectra(given),
        }
        page = assimilation_page(history, result, given, numbers)
        page.simulated |= is_simulated_model(model)
        return Study(out, page.headline, write_study(folder, "assimilate", page, numbers))


def _start(path: Path | None, priors: Path | None, degree: int | None) -> State:
    if path is None:
        return State.new(load_priors(priors, degree, Priors()))
    state = State.load(path)
    if load_priors(priors, degree, state.history.priors) != state.history.priors:
        raise InputError(
            f"{path}: was made with other priors, or another degree "
            f"({state.history.priors.lithosphere.degree}). Leave both out to continue from it."
        )
    return state


def _parsed(epoch: date | str | None) -> np.datetime64 | None:
    if epoch is None:
        return None
    try:
        time = datetime.fromisoformat(str(epoch))
    except ValueError as error:
        raise InputError(f"{epoch} is not a date. Give an epoch such as 2014-01-01.") from error
    return np.datetime64(time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time, "ms")


def _check_epoch(epoch: np.datetime64, reached: np.datetime64) -> None:
    if epoch < reached:
        raise InputError(
            f"The epoch {epoch} lies before the data's end, which is {reached}. "
            "The filter only runs forward: give a later epoch, or fewer data."
        )
