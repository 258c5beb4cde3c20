"""Calibrate all of a mission's rows and write them, a span of months at a time."""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from platmag.arrays import Bools
from platmag.producer.application.applier import Applier
from platmag.producer.application.response import RESPONSE_ROWS, joined, measure_response
from platmag.producer.calibration.run import Run
from platmag.producer.calibration.stored import CHANGING_NAME, copy_calibration
from platmag.producer.features.feature import Feature
from platmag.producer.features.telemetry import Batch
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.rows import AlignedMonth
from platmag.producer.release import provenance
from platmag.producer.release.files import write_month
from platmag.product.identity import Identity
from platmag.product.response import Response, write_response
from platmag.times import periods

FOLLOWED_PATH = "calibration/followed_states.json"


def write_product(
    run: Run, source: Path, held_out: Bools, identity: Identity, folder: Path, *, trained: bool
) -> dict[str, int]:
    """With the calibration in `source`. Returns the count of each flag."""
    calibration, prepared = copy_calibration(source, folder), run.prepared
    shifts = calibration.time_shifts
    if trained:
        changing = set(json.loads((source / CHANGING_NAME).read_bytes()))
        watched = [each for each in calibration.watched if each.name in changing]
    else:
        watched = _departing(run, calibration.watched)
    run.features.add(run.inputs, run.workers, calibration.features + watched, prepared.time, shifts)
    store = prepared.store.shifted(shifts.magnetometers.in_force_s)
    applier = Applier(store, run.features, calibration, watched)
    # Format 1 keeps its values, and its time shift never reached across the end of a month.
    groups = _spans(store.months) if calibration.format_version > 1 else [[m] for m in store.months]
    spans = [(each, held_out[each[0].rows.start : each[-1].rows.stop]) for each in groups]
    task = partial(_write_span, applier, identity, folder, RESPONSE_ROWS / len(prepared.time))
    counts, responses, followed = zip(
        *run.workers.map(task, spans, "Calibrating and writing"), strict=True
    )
    write_response(folder, joined(responses), simulated=identity.simulated)
    listed = {"simulated": identity.simulated, "spans": followed}
    (folder / FOLLOWED_PATH).write_bytes(to_json(listed, indent=1) + b"\n")
    flagged: Counter[str] = Counter()
    for each in counts:
        flagged.update(each)
    return dict(flagged)


def _departing(run: Run, watched: list[Feature]) -> list[Feature]:
    """A watched column that the mission no longer has is passed over."""
    telemetry = run.inputs.telemetry
    batches = telemetry.batches([each.source for each in watched if telemetry.offers(each.source)])
    task = partial(_departing_in, run.inputs, watched)
    found = run.workers.map(task, batches, "Looking at the watched columns") if batches else []
    return [feature for some in found for feature in some]


def _departing_in(inputs: MissionInputs, watched: list[Feature], batch: Batch) -> list[Feature]:
    return inputs.telemetry.departing(batch, watched)


def _spans(months: list[AlignedMonth]) -> list[list[AlignedMonth]]:
    """Each month alone, but a mission's first and last join their neighbour if they are short.

    The states are followed through a span, and a few days would fix them poorly.
    """
    spans = [[month] for month in months]
    rows = [month.rows.stop - month.rows.start for month in months]
    if len(spans) > 1 and (rows[0] < max(rows) / 2 or len(spans) == 2):
        spans[:2] = [spans[0] + spans[1]]
    if len(spans) > 1 and rows[-1] < max(rows) / 2:
        spans[-2:] = [spans[-2] + spans[-1]]
    return spans


def _write_span(
    applier: Applier,
    identity: Identity,
    folder: Path,
    response_share: float,
    item: tuple[list[AlignedMonth], Bools],
) -> tuple[dict[str, int], Response, dict[str, Any]]:
    span = applier.apply(*item)
    time, values = span.measurements.time, span.values
    for _, rows in periods(time, "M"):
        write_month(folder, identity, time[rows], {name: own[rows] for name, own in values.items()})
    good = (values["B_FLAG"] == 0) & (values["NaN_FLAG"] == 0)
    count = int(np.ceil(response_share * len(time)))
    response = measure_response(applier.calibration.model.predict, span.measurements, good, count)
    freedom = sum(state["freedom"] for state in span.followed)
    followed = {
        "start": f"{time[0]}Z",
        "end": f"{time[-1]}Z",
        "rows": len(time),
        "freedom": freedom,
    }
    return provenance.flag_counts(values), response, followed | {"states": span.followed}
