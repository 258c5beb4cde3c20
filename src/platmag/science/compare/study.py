"""`platmag compare`: two calibrations of one satellite, side by side."""

from pathlib import Path
from typing import Any

import numpy as np

from platmag.errors import InputError
from platmag.progress import steps
from platmag.science.compare.changes import changed_inputs, changed_settings
from platmag.science.compare.differences import Differences
from platmag.science.compare.page import comparison_page
from platmag.science.compare.pairing import PAIRED_WITHIN_KM, PAIRED_WITHIN_S, paired
from platmag.science.output import Study, study_folder, write_study
from platmag.science.products import Product, open_product
from platmag.science.rows import ProductRows

_DRAWN_ROWS = 30_000


class _Extent:
    def __init__(self) -> None:
        self._rows, self._good = 0, 0
        self._ends: list[str] = []

    def add(self, rows: ProductRows) -> ProductRows:
        self._rows, self._good = self._rows + len(rows), self._good + int(rows.good.sum())
        self._ends += [str(rows.time[0]), str(rows.time[-1])] if len(rows) else []
        return rows

    def numbers(self) -> dict[str, Any]:
        start, end = min(self._ends, default=None), max(self._ends, default=None)
        return {"start": start, "end": end, "rows": self._rows, "good_rows": self._good}


def compare(a_path: Path, b_path: Path, out: Path) -> Study:
    with study_folder(out) as folder:
        a, b = open_product(a_path), open_product(b_path)
        months = sorted(set(a.months) & set(b.months))
        differences = Differences(_DRAWN_ROWS // max(len(months), 1))
        extents = _Extent(), _Extent(), _Extent()
        carried = 0
        for month in steps(months, "Comparing each month"):
            ours, theirs = paired(extents[0].add(a.read(month)), extents[1].add(b.read(month)))
            differences.add(month, extents[2].add(ours), theirs)
            carried += int((ours.time != theirs.time).sum())
        overlap = extents[2].numbers() | {"good_rows": differences.overall.rows, "carried": carried}
        if not overlap["good_rows"]:
            raise InputError(
                f"{a_path} ({_span(a, extents[0])}) and {b_path} ({_span(b, extents[1])}) do not "
                f"overlap: no good rows lie within {PAIRED_WITHIN_S} s and {PAIRED_WITHIN_KM} km "
                "of one another. Give two products of the same satellite and time, with Radius "
                "in metres and B_NEC in nT."
            )
        numbers = {
            "a": _side(a, extents[0]),
            "b": _side(b, extents[1]),
            "overlap": overlap,
            "notes": sorted(differences.notes),
            **differences.numbers(),
            "changes": None,
        }
        if a.manifest and b.manifest:
            numbers["changes"] = {
                "settings": changed_settings(a.manifest, b.manifest),
                "inputs": changed_inputs(a.manifest, b.manifest),
            }
        samples = np.concatenate(differences.samples, axis=1)
        page = comparison_page(numbers, samples, simulated=a.simulated or b.simulated)
        return Study(out, page.headline, write_study(folder, "compare", page, numbers))


def _side(product: Product, extent: _Extent) -> dict[str, Any]:
    return {
        "name": product.name,
        "simulated": product.simulated,
        "months": [str(month) for month in product.months],
        "in_shared_months": extent.numbers(),
    }


def _span(product: Product, extent: _Extent) -> str:
    read = extent.numbers()
    if read["rows"]:
        return f"{read['start'][:19]} to {read['end'][:19]} in the months that both have"
    return f"{product.months[0]} to {product.months[-1]}" if product.months else "no rows"
