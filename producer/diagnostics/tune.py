"""Bayesian search for the settings of `neural`, on a subset of the training days."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import numpy as np
import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, Trial, TrialState

from platmag.caching import Cache
from platmag.errors import InputError, RefusedError
from platmag.mission import Mission
from platmag.mission.calibration import Activation, NeuralRecipe
from platmag.producer.calibration.neural import Neural
from platmag.producer.calibration.neural_training import DivergedError
from platmag.producer.calibration.run import start_run
from platmag.producer.calibration.torch_layers import one_thread
from platmag.producer.calibration.training_set import TrainingSet, training_set
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.workers import connect
from platmag.product.schema import POLAR_LATITUDE
from platmag.progress import say

POLAR_TOLERANCE = 0.05
_SEARCHED = (
    "layers",
    "activation",
    "batch_size",
    "epochs",
    "learning_rate",
    "decay",
    "decay_epochs",
)
_RANDOM_TRIALS = 6
_FEWEST_POLAR_ROWS = 50
_WORST_ERROR_NT = 1e5


@dataclass(frozen=True)
class Outcome:
    recipe: NeuralRecipe
    error_nt: float
    """The rms residual on the validation days, below 50 degrees."""
    polar_signal: dict[str, float]
    """The share that is kept in each hemisphere."""

    @property
    def polar_loss(self) -> float:
        return max((abs(kept - 1) for kept in self.polar_signal.values()), default=0.0)

    @property
    def rejected(self) -> bool:
        return self.polar_loss > POLAR_TOLERANCE or self.error_nt >= _WORST_ERROR_NT

    def __str__(self) -> str:
        kept = "".join(
            f", {share:.1%} of the {pole} signal" for pole, share in self.polar_signal.items()
        )
        return f"{self.error_nt:.4g} nT rms on validation days{kept}"


@dataclass(frozen=True)
class Tuning:
    best: Outcome
    trials: list[Outcome]
    simulated: bool

    @property
    def toml(self) -> str:
        """To paste into the mission file."""
        settings = (f"{key} = {json.dumps(getattr(self.best.recipe, key))}" for key in _SEARCHED)
        data = " on simulated data" if self.simulated else ""
        return "\n".join(
            [f"# The best of {len(self.trials)} trials{data}: {self.best}", "[neural]", *settings]
        )


def tune(mission: Mission, trials: int, rows: int, max_epochs: int) -> Tuning:
    """Trials are kept in the cache, so a second call goes on where the first stopped."""
    if min(trials, max_epochs) < 1 or rows < 2000:
        raise InputError("Give at least 1 for --trials and --max-epochs, and 2000 for --rows.")
    inputs = MissionInputs(mission, Cache.default())
    with (
        connect(None) as workers,
        TemporaryDirectory() as scratch,
        start_run(inputs, workers, Path(scratch)) as run,
    ):
        data = training_set(run, rows)
        fixed = mission.settings.neural.model_dump(exclude=set(_SEARCHED))
        key = [
            "tuning",
            fixed,
            max_epochs,
            data.measurements.features.values,
            data.rows.readings,
            data.targets.reference,
        ]
        journal = inputs.cache.entry(key, lambda _: None) / "trials.log"
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(
            storage=JournalStorage(JournalFileBackend(str(journal))),
            study_name="neural",
            load_if_exists=True,
        )
        while (done := len(_finished(study))) < trials:
            # Seeded by the count, so that a resumed search does not repeat its first draws.
            study.sampler = optuna.samplers.GPSampler(
                seed=mission.settings.seed + done, n_startup_trials=_RANDOM_TRIALS
            )
            trial = study.ask()
            with one_thread():
                recipe = _suggest(trial, fixed, max_epochs)
            outcome = _try(recipe, data, mission)
            trial.set_user_attr(
                "outcome", [outcome.recipe.model_dump(), outcome.error_nt, outcome.polar_signal]
            )
            # The search sees a loss of signal as a larger error, so that it steers clear of it.
            study.tell(
                trial,
                np.log(outcome.error_nt)
                + 10 * min(1, max(0, outcome.polar_loss - POLAR_TOLERANCE)),
            )
            say(
                f"Trial {done + 1} of {trials}: {outcome}{'; rejected' if outcome.rejected else ''}"
            )
    outcomes = [_outcome(trial) for trial in _finished(study)]
    if not (accepted := [outcome for outcome in outcomes if not outcome.rejected]):
        raise RefusedError(
            f"{mission.path}: none of the {len(outcomes)} trials keeps the polar signal to within "
            f"{POLAR_TOLERANCE:.0%}. Run more --trials or --max-epochs, or use the hybrid method."
        )
    return Tuning(
        min(accepted, key=lambda outcome: outcome.error_nt), outcomes, mission.settings.simulated
    )


def _finished(study: optuna.Study) -> list[FrozenTrial]:
    return study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])


def _outcome(trial: FrozenTrial) -> Outcome:
    recipe, error_nt, polar_signal = trial.user_attrs["outcome"]
    return Outcome(NeuralRecipe(**recipe), error_nt, polar_signal)


def _suggest(trial: Trial, fixed: dict[str, Any], max_epochs: int) -> NeuralRecipe:
    width, narrowing = (
        trial.suggest_int("width", 32, 512, log=True),
        trial.suggest_int("narrowing", 1, 4),
    )
    epochs = trial.suggest_int("epochs", max(1, max_epochs // 8), max_epochs, log=True)
    searched = {
        "layers": [
            max(8, width // narrowing**layer) for layer in range(trial.suggest_int("depth", 1, 3))
        ],
        "activation": trial.suggest_categorical("activation", get_args(Activation)),
        "batch_size": trial.suggest_int("batch_size", 128, 4096, log=True),
        "epochs": epochs,
        "learning_rate": float(f"{trial.suggest_float('learning_rate', 1e-3, 1e-1, log=True):.2g}"),
        "decay": round(trial.suggest_float("decay", 0.2, 0.9), 2),
        "decay_epochs": max(1, epochs // trial.suggest_int("decays", 2, 20)),
    }
    return NeuralRecipe(**fixed, **searched)


def _try(recipe: NeuralRecipe, data: TrainingSet, mission: Mission) -> Outcome:
    validation, settings = data.targets.validation, mission.settings
    neural = Neural(
        recipe.model_copy(update={"monthly_epochs": 0}),
        settings.magnetometers.breaks,
        settings.seed,
        quiet=True,
    )
    try:
        neural.fit(data.measurements.on(~validation), data.targets.on(~validation))
    except DivergedError:
        return Outcome(recipe, _WORST_ERROR_NT, {})
    measurements, targets = data.measurements.on(validation), data.targets.on(validation)
    residuals = neural.predict(measurements).field - targets.reference
    # The first fit takes no vector from the poles, so its residual there is the natural signal.
    natural = data.hybrid.predict(measurements).field - targets.reference
    poles = {
        "northern": targets.qd_latitude > POLAR_LATITUDE,
        "southern": targets.qd_latitude < -POLAR_LATITUDE,
    }
    kept = {
        pole: float(np.vdot(residuals[rows], natural[rows]) / np.vdot(natural[rows], natural[rows]))
        for pole, rows in poles.items()
        if rows.sum() >= _FEWEST_POLAR_ROWS
    }
    error_nt = float(np.sqrt(np.mean(residuals[targets.low_latitude] ** 2)))
    return Outcome(recipe, min(error_nt, _WORST_ERROR_NT), kept)
