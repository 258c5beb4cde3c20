"""A small release of made-up numbers, written by the real writers."""

import json

import numpy as np
import pandas as pd

from platmag.hashing import sha256_of
from platmag.producer.release.feature_list import write_feature_list
from platmag.producer.release.files import write_month
from platmag.producer.release.finish import finish_release
from platmag.product.identity import Identity
from platmag.product.manifest import Manifest, RowCounts
from platmag.product.schema import VARIABLES
from platmag.times import periods

ONE_MONTH = np.array(["2010-02-01T00:00:00.001", "2010-02-01T23:59:59.999"], "M8[ms]")
THREE_MONTHS = np.append(ONE_MONTH, np.array(["2010-03-31T12:00", "2010-05-01"], "M8[ms]"))


def made_up_identity(name="goce", **changes):
    fields = {
        "name": name,
        "code": "GO",
        "version": "0101",
        "archive_path": name,
        "description": None,
        "simulated": True,
        "method": "hybrid",
        "reference": {"description": "CHAOS-7.8", "tag": "CHAOS7", "coarse": False},
        "credit": {},
        "platmag_version": "0.1.0",
    }
    return Identity.model_validate(fields | changes)


def made_up_values(rows, seed=0):
    """Every variable, at random within its valid range."""
    random = np.random.default_rng(seed)
    values = {}
    for variable in VARIABLES:
        shape = (rows, len(variable.axis.labels)) if variable.axis else rows
        lowest, highest = variable.valid_range
        draw = random.integers if variable.meanings else random.uniform
        array = draw(lowest, highest + bool(variable.meanings), shape)
        values[variable.name] = array.astype(variable.dtype)
    return values


def make_release(folder, time=ONE_MONTH, seed=0, **identity_changes):
    identity = made_up_identity(**identity_changes)
    values = made_up_values(len(time), seed)
    for _, rows in periods(time, "M"):
        write_month(folder, identity, time[rows], {k: v[rows] for k, v in values.items()})
    write_feature_list(folder, pd.DataFrame({"name": ["heater"], "used": True, "reason": "helps"}))
    manifest = Manifest(
        **identity.model_dump(),
        start=time[0].item(),
        end=time[-1].item(),
        seed=seed,
        settings={},
        libraries={},
        rows=_counts(len(time)),
        flagged={},
        days={day.item(): _counts(len(time[rows])) for day, rows in periods(time, "D")},
        inputs=[],
        files={},
    )
    finish_release(folder, manifest)
    return folder


def add_report(release, passed=True):
    """Stand in for the gate, with a made-up verdict."""
    status = "passed" if passed else "failed"
    report = {
        "passed": passed,
        "manifest_sha256": sha256_of(release / "manifest.json"),
        "checks": {"residuals": {"status": status, "summary": "", "values": {}, "limits": {}}},
    }
    (release / "validation").mkdir(exist_ok=True)
    (release / "validation" / "report.json").write_text(json.dumps(report))
    return release


def _counts(rows):
    return RowCounts(input=rows, written=rows, left_out={})
