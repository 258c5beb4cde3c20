"""Prints the rows of the hardness table in docs/simulator.md. Arguments: DAYS FEATURES SEED..."""

import sys
from tempfile import TemporaryDirectory

import plain_fits as fits

from platmag.simulator import simulate

days, features, *seeds = map(int, sys.argv[1:])
for seed in seeds:
    with TemporaryDirectory() as folder:
        data = fits.align(simulate(folder, days=days, features=features, seed=seed).directory)
    ridge = fits.ridge_on_all_features(data)
    errors = fits.hand_picked_fit(data), ridge, fits.informed_fit(data)
    figures = [fits.low_latitude_error(data, error) for error in errors]
    figures += [fits.polar_share_kept(data, ridge, hemisphere) for hemisphere in (1, -1)]
    print(f"| {days} | {features} | {seed} |", *(f"{figure:.2f} |" for figure in figures))
