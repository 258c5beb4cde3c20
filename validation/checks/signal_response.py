"""`signal_response`: the product follows the readings, and the real field comes through whole."""

from typing import Any

import numpy as np

from platmag.arrays import Bools, Floats, Ints, evenly
from platmag.errors import InputError
from platmag.product.response import RESPONSE_PATH, Response, read_response
from platmag.product.schema import XYZ
from platmag.validation.judging.check import Check
from platmag.validation.measures.departure import Departure, worst_departures
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.sample import RowsWithReadings, SensorFit, fit_sensors
from platmag.validation.reading.subject import Subject

BAND_DEGREES = 15
_SAMPLE_ROWS = 40_000
_MIN_ROWS_IN_A_BAND = 10
_COMMON_BAND = 0.02
"""A band with this share of the release's rows must have rows in the response."""


class SignalResponseCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._error = self.limit(
            "response_error", "the error of the response", self.gate.max_response_error
        )
        self._strays = self.limit("stray_rows", "the number of rows that the release lacks")
        self._response = _read(subject)
        self._qd_latitude = np.full(len(self._response.time), np.nan)
        self._rows_a_month = _SAMPLE_ROWS // max(len(subject.written_months), 1)
        self._samples: list[RowsWithReadings] = []
        self.departures: list[Departure] = []
        self.values["months_too_short_to_compare"] = []
        self.sample: RowsWithReadings | None = None
        self.fits: list[SensorFit] = []

    def observe(self, month: ReleaseMonth) -> None:
        _, ours, theirs = np.intersect1d(month.time, self._response.time, return_indices=True)
        self._qd_latitude[theirs] = month["QDLatitude"][ours]
        rows = np.flatnonzero(month["B_FLAG"] == 0)
        period = self.subject.period_of(month.time[rows])
        for each in np.unique(period):
            chosen = evenly(rows[period == each], self._rows_a_month)
            self._samples.append(RowsWithReadings.of(self.subject, month, chosen))
        if departures := worst_departures(self.subject, month):
            self.departures += departures
        else:
            self.values["months_too_short_to_compare"].append(month.name)

    def conclude(self) -> str:
        self._strays.record_rows(RESPONSE_PATH, np.isnan(self._qd_latitude), self._response.time)
        if not self._samples:
            return ""
        sample = self.sample = RowsWithReadings.joined(self._samples)
        self.fits = fit_sensors(sample, np.ones(len(sample.time), bool))
        response, doubt, fitted = self._response_to_field()
        bands, release_bands = _band(self._qd_latitude), _band(sample.qd_latitude)
        table: list[Any] = []
        for band in range(-90, 90, BAND_DEGREES):
            place, rows = f"{band} to {band + BAND_DEGREES} degrees", fitted & (bands == band)
            if rows.sum() >= _MIN_ROWS_IN_A_BAND:
                mean = response[rows].mean(axis=0)
                self._judge(place, mean, doubt[rows].mean(axis=0))
                table.append({"from": band, "rows": int(rows.sum()), "response": mean.tolist()})
            elif np.mean(release_bands == band) >= _COMMON_BAND:
                self._error.record(place, np.nan, "too few rows to compare with the readings")
        self.values["bands"] = table
        return (
            f"The response to the field is within {self._error.worst:.2%} of 1 "
            f"in {len(table)} latitude bands.{self._judge_departures()}"
        )

    def _judge_departures(self) -> str:
        summary = ""
        if self.departures:
            quantity = "the departure from a plain fit of the readings"
            limit = self.limit("departure", quantity, self.gate.max_departure, "nT")
            for each in self.departures:
                detail = f"{each.rows:,} rows; the fit itself leaves {each.misfit_nt:,.0f} nT"
                limit.record(each.place, each.mean_nt, detail, each.limit_nt)
            summary = f" The largest departure from the readings is {limit.worst:,.0f} nT."
        if months := self.values["months_too_short_to_compare"]:
            summary += f" Too few good rows to compare with the readings: {', '.join(months)}."
        return summary

    def _response_to_field(self) -> tuple[Floats, Floats, Bools]:
        """For each row: the change of B_MAG with the field, the doubt in each column of that
        matrix, and whether every sensor that the row has could be fitted."""
        response = self._response.response
        present = np.isfinite(response).sum(axis=(2, 3)) > 0
        period = self.subject.period_of(self._response.time)
        total, doubt = np.zeros((len(period), 3, 3)), np.zeros((len(period), 3))
        unfitted = present.copy()
        for fit in self.fits:
            rows = present[:, fit.sensor] & (period == fit.period)
            part = response[rows, fit.sensor] @ fit.matrix
            total[rows] += part
            share = np.clip(np.trace(part, axis1=1, axis2=2) / 3, 0, 1)
            doubt[rows] += np.outer(share, fit.scatter_nt / fit.leverage_nt)
            unfitted[rows, fit.sensor] = False
        return total, doubt, unfitted.sum(axis=1) == 0

    def _judge(self, place: str, response: Floats, doubt: Floats) -> None:
        error = np.abs(response - np.eye(3))
        row, column = divmod(int(np.argmax(error - doubt)), 3)
        detail = (
            f"B_MAG {XYZ.labels[row]} changes by {response[row, column]:.3f} nT "
            f"for each nT of the field along {XYZ.labels[column]}"
        )
        bound = self._error.bound + np.nan_to_num(doubt[column])
        self._error.record(place, error[row, column], detail, float(bound))


def _read(subject: Subject) -> Response:
    try:
        response = read_response(subject.release)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{RESPONSE_PATH} is missing or cannot be read.") from error
    sensors = len(subject.mission.settings.magnetometers.sensors)
    if response.response.shape[1:] != (sensors, 3, 3):
        raise InputError(f"{RESPONSE_PATH} does not describe {sensors} sensors of three axes.")
    return response


def _band(qd_latitude: Floats) -> Ints:
    """The southern edge of each row's band; far outside all bands for NaN."""
    latitude = np.nan_to_num(np.minimum(qd_latitude, 89.9), nan=999)
    return np.asarray(latitude // BAND_DEGREES * BAND_DEGREES, int)
