"""The rows of two products that saw the same field."""

from dataclasses import replace

import numpy as np

from platmag.frames import from_geocentric, lengths
from platmag.science.rows import ProductRows, main_field
from platmag.streams.neighbours import find_neighbours

PAIRED_WITHIN_S = 8
PAIRED_WITHIN_KM = 100


def paired(a: ProductRows, b: ProductRows) -> tuple[ProductRows, ProductRows]:
    """Rows that are each other's nearest. Where their times differ, B's is carried to A's place."""
    if not (len(a) and len(b)):
        return a[np.arange(0)], b[np.arange(0)]
    a_us, b_us = (1000 * rows.time.astype(np.int64) for rows in (a, b))
    forth, back = find_neighbours(b_us, a_us), find_neighbours(a_us, b_us)
    kept = back.nearest[forth.nearest] == np.arange(len(a))
    kept &= forth.distance_us <= PAIRED_WITHIN_S * 1_000_000
    a, b = a[kept], b[forth.nearest[kept]]
    near = lengths(from_geocentric(*a.position) - from_geocentric(*b.position)) <= PAIRED_WITHIN_KM
    a, b = a[near], b[near]
    # The field changes by tens of nT a second along the track, and nearly all of that is IGRF's.
    apart, change = a.time != b.time, np.zeros((len(a), 3))
    to, start = (main_field(rows.time, *rows.position) for rows in (a[apart], b[apart]))
    change[apart] = to - start
    return a, replace(b, b_nec=b.b_nec + change, core_and_external=b.core_and_external + change)
