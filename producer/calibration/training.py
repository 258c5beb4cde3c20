"""Train one of the three methods, and write its files."""

from pathlib import Path

import numpy as np
from pydantic_core import to_json

from platmag.errors import InputError
from platmag.mission import Mission
from platmag.producer.application.outliers.residuals import ResidualRule
from platmag.producer.calibration.analytic import Analytic, AnalyticModel
from platmag.producer.calibration.analytic_report import analytic_report
from platmag.producer.calibration.neural import Neural
from platmag.producer.calibration.run import Run
from platmag.producer.calibration.stored import (
    ANALYTIC_PATH,
    CHANGING_NAME,
    MODEL_PATH,
    AnyModel,
    Calibration,
)
from platmag.producer.calibration.training_set import TrainingSet, training_set
from platmag.producer.features.listing import feature_table
from platmag.producer.features.sampling import CONSTANT
from platmag.producer.features.survey import FeatureSurvey
from platmag.producer.release.feature_list import write_feature_list
from platmag.streams.patterns import matches_any

_UNUSED = {
    "hybrid": "not selected",
    "analytic": "not named in [groups] or [analytic]",
    "neural": "not an input of the network",
}
METHODS = tuple(_UNUSED)
_SAMPLE_ROWS = (30_000, 150_000)
_SAMPLE_CELLS = 150_000_000
_MOST_NEURAL_CELLS = 500_000_000


def train(run: Run, method: str, folder: Path) -> None:
    """Write the calibration and the feature list into `folder`, as a release holds them."""
    settings = run.inputs.mission.settings
    data = training_set(run, _sample_size(run, method), for_hybrid=method == "hybrid")
    model = data.hybrid if method == "hybrid" else _fit(run, method, data)
    roles, outliers = model.feature_roles(), data.outliers
    if isinstance(outliers, ResidualRule) and method != "hybrid":
        outliers = ResidualRule.fit(data.rows, model.predict(data.measurements))
    (folder / MODEL_PATH).parent.mkdir()
    Calibration(
        simulated=settings.simulated,
        held_out=run.holdout.unit,
        rows_fitted=len(data.rows),
        sensors=settings.magnetometers.sensors,
        breaks=settings.magnetometers.breaks,
        time_shifts=data.shifts,
        outliers=outliers,
        features=data.survey.needed(roles),
        watched=data.survey.watched,
        model=model,
    ).save(folder / MODEL_PATH)
    (folder / CHANGING_NAME).write_bytes(to_json(data.survey.changing))
    write_feature_list(folder, feature_table(data.survey, roles, _UNUSED[method]))
    if isinstance(model, AnalyticModel):
        periods = analytic_report(
            model, data.survey.features, data.measurements.with_features(list(roles))
        )
        report = {"simulated": settings.simulated, "periods": periods}
        (folder / ANALYTIC_PATH).write_bytes(
            to_json(report, indent=1, fallback=np.ndarray.tolist) + b"\n"
        )


def _sample_size(run: Run, method: str) -> int:
    mission, columns = run.inputs.mission, max(1, run.inputs.telemetry.column_count)
    if method != "neural":
        return int(np.clip(_SAMPLE_CELLS // columns, *_SAMPLE_ROWS))
    rows = min(int(run.training.sum()), mission.settings.neural.max_rows or len(run.training))
    if not mission.settings.neural.max_rows and rows * columns > _MOST_NEURAL_CELLS:
        raise InputError(
            f"{mission.path}: `neural` would hold {rows:,} rows of {columns:,} columns in "
            "memory, at about 30 bytes each. Set `max_rows` in [neural] to as many rows as fit."
        )
    return rows


def _fit(run: Run, method: str, data: TrainingSet) -> AnyModel:
    mission = run.inputs.mission
    settings, breaks = mission.settings, mission.settings.magnetometers.breaks
    if method == "neural":
        neural = Neural(settings.neural, breaks, settings.seed, run.inputs.cache)
        return neural.fit(data.measurements, data.targets).model_
    housekeeping = data.measurements.with_features(data.survey.housekeeping)
    temperatures = _named(mission, data.survey, settings.analytic.temperatures)
    currents = {
        group: _named(mission, data.survey, patterns) for group, patterns in settings.groups.items()
    }
    return Analytic(breaks, temperatures, currents).fit(housekeeping, data.targets).model_


def _named(mission: Mission, survey: FeatureSurvey, patterns: list[str]) -> list[str]:
    """The features of the columns that match. A duplicate is stood in for by its original."""
    names = []
    for finding in survey.findings:
        if matches_any(finding.source.column, patterns) and finding.dropped != CONSTANT:
            if finding.dropped and not finding.duplicate_of:
                raise InputError(
                    f"{mission.path}: `analytic` cannot use '{finding.source.column}' "
                    f"({finding.dropped}). Take it out of [groups] and [analytic]."
                )
            names.append(finding.duplicate_of or finding.source.name)
    return list(dict.fromkeys(names))
