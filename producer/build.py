"""Build a release from a mission's files."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from platmag.atomic import new_folder
from platmag.caching import Cache, library_versions
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.table import VERSION_PATTERN
from platmag.producer.application.writing import write_product
from platmag.producer.calibration.run import start_run
from platmag.producer.calibration.stored import read_calibration
from platmag.producer.calibration.training import METHODS, train
from platmag.producer.inspection import require_no_findings
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.workers import connect
from platmag.producer.release import provenance
from platmag.producer.release.finish import finish_release
from platmag.product.inputs import input_records
from platmag.product.integrity import file_problems
from platmag.product.manifest import MANIFEST_NAME, Manifest, ReleaseRecord, read_manifest
from platmag.reference.field import mission_reference


@dataclass(frozen=True)
class Release:
    path: Path
    manifest: Manifest
    reused: bool = False


def build(
    mission: Mission,
    version: str,
    out: Path,
    *,
    method: str | None,
    calibration: Path | None,
    scheduler: str | None,
    reuse: bool,
) -> Release:
    """Write `out/<name>/v<version>`. With `reuse`, an identical build that is there will do."""
    if not re.fullmatch(VERSION_PATTERN, version):
        raise InputError(f"The version is {version!r}. Change it to four digits, such as 0101.")
    method, origin = _method_and_origin(mission, method, calibration)
    path = out / mission.settings.name / f"v{version}"
    if path.exists():
        if not reuse:
            raise _exists(path, "")
        return Release(path, _identical_build(path, mission, version, method, origin), reused=True)
    with connect(scheduler) as workers:
        inputs = MissionInputs(mission, Cache.default())
        overruled = require_no_findings(mission, inputs.track, inputs.model)
        identity = provenance.identity_of(mission, version, method, inputs.model)
        with new_folder(path) as folder, start_run(inputs, workers, folder.parent) as run:
            settings = provenance.recorded_settings(mission)
            key = ["calibration", method, settings, inputs.records]
            source = calibration or inputs.cache.entry(key, partial(train, run, method))
            held_out = np.ones_like(run.holdout.test) if origin else run.holdout.test
            flagged = write_product(run, source, held_out, identity, folder, trained=not origin)
            total, days = provenance.row_counts(run.prepared.counts, inputs.track.rows_without_time)
            manifest = Manifest(
                **dict(identity),
                start=run.prepared.time[0].item(),
                end=run.prepared.time[-1].item(),
                seed=mission.settings.seed,
                settings=settings,
                calibration_from=origin,
                overruled=overruled,
                libraries=library_versions(),
                rows=total,
                flagged=flagged,
                days=days,
                inputs=inputs.records,
                files={},
            )
            return Release(path, finish_release(folder, manifest))


def _method_and_origin(
    mission: Mission, method: str | None, calibration: Path | None
) -> tuple[str, ReleaseRecord | None]:
    if method not in (None, *METHODS):
        raise InputError(f"There is no method {method!r}. Use one of {', '.join(METHODS)}.")
    if calibration is None:
        return method or METHODS[0], None
    stored, origin = read_calibration(calibration, mission)
    if method not in (None, stored.model.method):
        raise InputError(f"{calibration} was made by `{stored.model.method}`. Leave --method out.")
    return stored.model.method, origin


def _identical_build(
    path: Path, mission: Mission, version: str, method: str, origin: ReleaseRecord | None
) -> Manifest:
    if not (path / MANIFEST_NAME).is_file():
        raise _exists(path, "")
    manifest, model = read_manifest(path), mission_reference(mission)
    if manifest.settings != provenance.recorded_settings(mission):
        raise _exists(path, " with other settings")
    if manifest.inputs != input_records(mission, model.files):
        raise _exists(path, " from other input files")
    identity = provenance.identity_of(mission, version, method, model)
    if manifest.calibration_from != origin or any(
        getattr(manifest, key) != value for key, value in identity
    ):
        raise _exists(path, " from another method, calibration or version of platmag")
    if problems := file_problems(path, manifest):
        raise _exists(path, f" and has changed since it was built ({problems[0]})")
    return manifest


def _exists(path: Path, how: str) -> InputError:
    return InputError(
        f"{path} already exists{how}, and a release is never overwritten. "
        "Choose another --version or --out."
    )
