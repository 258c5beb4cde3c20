"""SHAP values: how much each feature moves a release's calibrated field."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shap

from platmag.arrays import Floats, evenly
from platmag.caching import Cache
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.producer.calibration.data import Measurements
from platmag.producer.calibration.estimator import Model
from platmag.producer.calibration.stored import Calibration, read_calibration
from platmag.producer.diagnostics.impact_figure import draw_impact
from platmag.producer.features.feature import FeatureValues
from platmag.producer.features.values import sample_features
from platmag.producer.preparation.aligning import prepare
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.workers import Workers, connect
from platmag.producer.release.feature_list import write_table
from platmag.progress import steps

TOP = 40
_POOL_ROWS, _CENTROIDS = 4000, 16
_EXTRA_COALITIONS = 200


@dataclass(frozen=True)
class Explanation:
    table: pd.DataFrame
    """The top features, with the mean absolute SHAP value of each component of B_MAG, in nT."""
    csv: Path
    figure: Path
    simulated: bool


def explain(mission: Mission, release: Path, out: Path | None, rows: int) -> Explanation:
    if rows < 1:
        raise InputError("Give at least 1 for --rows.")
    calibration, origin = read_calibration(release, mission)
    out = out or Path(f"{origin.name}_v{origin.version}_explained")
    if out.resolve().is_relative_to(release.resolve()):
        raise InputError(
            f"{out} lies within the release, which may not change. Give another --out."
        )
    if not calibration.model.feature_roles():
        raise InputError(
            f"{release} uses no feature, so there is nothing to explain. Name another release."
        )
    with connect(None) as workers:
        pool = _pool(mission, calibration, workers)
        impact = _impact(calibration.model, pool, rows)
    table = pd.DataFrame(impact, columns=["x_nT", "y_nT", "z_nT"])
    table.insert(0, "name", pool.features.names)
    table["total_nT"] = impact.sum(axis=1)
    table = table.nlargest(TOP, "total_nT").round(3).reset_index(drop=True)
    simulated = mission.settings.simulated
    out.mkdir(parents=True, exist_ok=True)
    result = Explanation(table, out / "feature_impact.csv", out / "feature_impact.png", simulated)
    write_table(result.csv, table.assign(simulated=simulated))
    label = " (simulated data)" if simulated else ""
    title = f"{origin.name} v{origin.version}, {calibration.model.method}{label}"
    draw_impact(table, title, result.figure)
    return result


def _pool(mission: Mission, calibration: Calibration, workers: Workers) -> Measurements:
    """Quiet, unflagged rows from the whole mission."""
    inputs, shifts = MissionInputs(mission, Cache.default()), calibration.time_shifts
    prepared = prepare(inputs, workers)
    if not prepared.usable.any():
        raise InputError(
            f"{mission.path} has no quiet rows to explain. Raise the limits in [selection]."
        )
    random = np.random.default_rng(mission.settings.seed)
    rows = prepared.store.take(
        np.sort(random.permutation(np.flatnonzero(prepared.usable))[:_POOL_ROWS])
    )
    features = sample_features(inputs, calibration.features, rows, shifts)
    return Measurements(
        rows.time, rows.readings, features.select(list(calibration.model.feature_roles()))
    )


def _impact(model: Model, pool: Measurements, count: int) -> Floats:
    """Shape (features, 3). Each row keeps its own readings, which would dwarf the rest."""
    values, names = pool.features.values.T.astype(float), pool.features.names
    with warnings.catch_warnings(action="ignore"):  # few states can give fewer distinct centroids
        background = shap.kmeans(values, min(_CENTROIDS, len(values)))
    state = np.random.get_state()  # noqa: NPY002  (shap draws from the global generator)
    np.random.seed(0)  # noqa: NPY002
    shares = []
    for row in steps(evenly(np.arange(len(values)), count), "Explaining rows"):

        def field(features: Floats, row: int = row) -> Floats:
            same = np.full(len(features), row)
            varied = FeatureValues(names, np.ascontiguousarray(features.T, np.float32), {}, {})
            return model.predict(Measurements(pool.time[same], pool.readings[same], varied)).field

        explainer = shap.KernelExplainer(field, background)
        coalitions = 3 * len(names) + _EXTRA_COALITIONS
        shares.append(
            explainer.shap_values(values[row], nsamples=coalitions, l1_reg=False, silent=True)
        )
    np.random.set_state(state)  # noqa: NPY002
    impact: Floats = np.abs(shares).mean(axis=0)
    return impact
