"""Build a release from a mission's files."""

import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from platmag.atomic import new_folder
from platmag.errors import InputError
from platmag.indices import Activity, mission_activity, read_f107
from platmag.mission import Mission
from platmag.mission.table import VERSION_PATTERN
from platmag.producer import provenance
from platmag.producer.calibrated import product_values
from platmag.producer.calibration.data import Measurements, TooFewRowsError
from platmag.producer.features.added import added_features
from platmag.producer.features.listing import feature_table
from platmag.producer.features.telemetry import Telemetry
from platmag.producer.holdout import hold_out
from platmag.producer.preparation import prepare
from platmag.producer.release.feature_list import write_feature_list
from platmag.producer.release.files import write_month
from platmag.producer.release.finish import finish_release
from platmag.producer.response import RESPONSE_ROWS, joined, measure_response
from platmag.producer.training import train
from platmag.product.identity import Identity
from platmag.product.inputs import input_records
from platmag.product.integrity import file_problems
from platmag.product.manifest import MANIFEST_NAME, Manifest, read_manifest
from platmag.product.response import write_response
from platmag.progress import steps
from platmag.reference.field import ReferenceModel, mission_reference
from platmag.streams.track import TrackReader
from platmag.threads import single_threaded_blas

METHODS = ("hybrid",)


@dataclass(frozen=True)
class Release:
    path: Path
    manifest: Manifest
    reused: bool = False


def build(mission: Mission, version: str, out: Path, method: str, *, reuse: bool) -> Release:
    """Write `out/<name>/v<version>`. With `reuse`, an identical build that is there will do."""
    if not re.fullmatch(VERSION_PATTERN, version):
        raise InputError(f"The version is {version!r}. Change it to four digits, such as 0101.")
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Use {' or '.join(METHODS)}.")
    path = out / mission.settings.name / f"v{version}"
    model = mission_reference(mission)
    identity = provenance.identity_of(mission, version, method, model)
    if path.exists():
        if not reuse:
            raise _exists(path, "")
        return Release(path, _identical_build(path, mission, identity, model), reused=True)
    activity = mission_activity(mission)
    reader = TrackReader(mission)
    try:
        with (
            single_threaded_blas(),
            new_folder(path) as folder,
            tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
        ):
            manifest = _write(mission, identity, model, activity, reader, folder, Path(scratch))
    except TooFewRowsError as error:
        raise InputError(_too_few_rows(mission, activity, reader, error)) from error
    return Release(path, manifest)


def _write(
    mission: Mission,
    identity: Identity,
    model: ReferenceModel,
    activity: Activity,
    reader: TrackReader,
    folder: Path,
    scratch: Path,
) -> Manifest:
    settings = mission.settings
    f107 = read_f107(mission.reference_files("f107")) if settings.reference.f107 else None
    telemetry = Telemetry(mission, reader.magnetometers, scratch)
    inputs = input_records(mission, model.files)
    prepared = prepare(mission, reader, model, activity, scratch)
    holdout = hold_out(
        prepared.time,
        prepared.orbit,
        prepared.usable & prepared.low_latitude,
        settings.seed,
        random_rows=settings.selection.split == "random",
    )
    trained = train(mission, prepared, holdout, telemetry)

    responses = []
    flagged: Counter[str] = Counter()
    for month in steps(prepared.store.months, "Calibrating and writing"):
        rows = prepared.store.load(month)
        features = telemetry.load(trained.features, month)
        values = product_values(rows, features, trained, holdout.test[month])
        write_month(folder, identity, rows.time, values)
        measurements = Measurements(rows.time, rows.readings, features)
        good = (values["B_FLAG"] == 0) & (values["NaN_FLAG"] == 0)
        count = -(-RESPONSE_ROWS * len(rows) // len(prepared.time))
        responses.append(measure_response(trained.estimator.predict, measurements, good, count))
        flagged.update(provenance.flag_counts(values))
    added = added_features(trained.sample, f107)
    write_feature_list(
        folder, feature_table(trained.findings, added, trained.estimator.feature_roles_)
    )
    provenance.write_calibration(folder, identity.method, trained, holdout)
    write_response(folder, joined(responses), simulated=identity.simulated)
    total, days = provenance.row_counts(prepared.counts, reader.rows_without_time)
    manifest = Manifest(
        **dict(identity),
        start=prepared.time[0].item(),
        end=prepared.time[-1].item(),
        seed=settings.seed,
        settings=provenance.recorded_settings(mission),
        libraries=provenance.library_versions(),
        rows=total,
        flagged=dict(flagged),
        days=days,
        inputs=inputs,
        files={},
    )
    return finish_release(folder, manifest)


def _identical_build(
    path: Path, mission: Mission, identity: Identity, model: ReferenceModel
) -> Manifest:
    if not (path / MANIFEST_NAME).is_file():
        raise _exists(path, "")
    manifest = read_manifest(path)
    if manifest.settings != provenance.recorded_settings(mission):
        raise _exists(path, " with other settings")
    if manifest.inputs != input_records(mission, model.files):
        raise _exists(path, " from other input files")
    if any(getattr(manifest, key) != value for key, value in identity):
        raise _exists(path, " from another method or version of platmag")
    if problems := file_problems(path, manifest):
        raise _exists(path, f" and has changed since it was built ({problems[0]})")
    return manifest


def _exists(path: Path, how: str) -> InputError:
    return InputError(
        f"{path} already exists{how}, and a release is never overwritten. "
        "Choose another --version or --out."
    )


def _too_few_rows(
    mission: Mission, activity: Activity, reader: TrackReader, error: TooFewRowsError
) -> str:
    selection = mission.settings.selection
    cause = f"{mission.path}: too few quiet rows below 50 degrees: {error}."
    first, last = reader.magnetometers.first_and_last
    hours = np.arange(first, last + 1, np.timedelta64(1, "h"))
    for key, series in (("kp", activity.kp), ("dst", activity.dst)):
        if np.isnan(series.at(hours)).mean() > 0.5:
            return (
                f"{cause} {mission.reference_files(key)[0]} ({series.span}) does not cover the "
                f"readings ({reader.magnetometers.span}). "
                f"Set `{key}` in [reference] to a file that does."
            )
    remedy = "Give more days of data, or raise "
    remedy += f"`max_kp` ({selection.max_kp:g}) or `max_dst` ({selection.max_dst:g})"
    remedy += ", or shorten `exclude`," if selection.exclude else ""
    remedy += ', or use outliers = "residuals",' if selection.outliers == "three-sigma" else ""
    return f"{cause} {remedy} in [selection]."
