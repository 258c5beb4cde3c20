"""Natural signals added to a real satellite's readings, to see how much a new build keeps."""

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from platmag.frames import from_geocentric, nec_to_itrf, unit_vectors
from platmag.simulator import currents
from platmag.simulator.activity import Drivers
from platmag.simulator.chance import Chance

DIPOLE_AXIS = unit_vectors(np.array([0.05, -0.16, 0.99]))


def natural_signals(product):
    """On the product's rows: NEC, in nT."""
    time = product.Timestamp.values
    seconds = (time - time[0]) / np.timedelta64(1, "s")
    point = product.Latitude.values, product.Longitude.values, product.Radius.values / 1000
    chance, ones = Chance(12), np.ones(len(time))
    drivers = Drivers(kp=ones, f107=100 * ones, rc=0 * ones)
    places = currents.locate(time, *point)
    cells, _ = currents.field_aligned(places, product.B_COR_NEC.values, drivers, chance, seconds)

    strength = 15 * chance.wander("ring current", seconds, 8 * 3600)
    ring = nec_to_itrf(*point[:2]).apply(np.outer(strength, DIPOLE_AXIS), inverse=True)

    # A vertical dipole 300 km deep, of 40 nT straight above it.
    source = from_geocentric(np.array([10.0]), np.array([20.0]), np.array([6071.0]))
    apart, up = from_geocentric(*point) - source, unit_vectors(source)
    distance, toward = np.linalg.norm(apart, axis=1, keepdims=True), unit_vectors(apart)
    anomaly = 20 * (distance.min() / distance) ** 3 * (3 * (toward @ up.T) * toward - up)
    anomaly = nec_to_itrf(*point[:2]).apply(anomaly, inverse=True)
    return {"polar currents": cells, "ring current": ring, "anomaly": anomaly}


def write_with(field_nec, product, source, folder, columns=("BX", "BY", "BZ")):
    """Copy the Parquet tables in `source`, whose rows are the product's, with a field added."""
    table = pd.concat(map(pd.read_parquet, sorted(source.glob("*.parquet"))), ignore_index=True)
    readings, good = table[list(columns)].to_numpy(float), product.B_FLAG.values == 0
    design = np.column_stack([product.B_MAG.values, np.ones(len(table))])
    to_sensor = np.linalg.lstsq(design[good], readings[good])[0][:3]
    in_satellite = Rotation.from_quat(product.q_FGM_NEC.values).apply(field_nec, inverse=True)
    table[list(columns)] = readings + in_satellite @ to_sensor
    folder.mkdir()
    table.to_parquet(folder / "ssm_planted.parquet")


def shares_kept(signals, before, after):
    good = (before.B_FLAG.values == 0) & (after.B_FLAG.values == 0)
    change = (after.B_NEC.values - before.B_NEC.values)[good].ravel()
    assert np.isfinite(change).all()
    design = np.column_stack([each[good].ravel() for each in signals.values()])
    return dict(zip(signals, np.linalg.lstsq(design, change)[0].tolist(), strict=True))
