"""The figure of `platmag explain`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

_COLOURS = {"x": "#0072B2", "y": "#E69F00", "z": "#009E73"}
_LONGEST_NAME = 40


def draw_impact(table: pd.DataFrame, title: str, path: Path) -> None:
    figure = Figure(figsize=(8, 1.5 + 0.22 * len(table)), layout="constrained")
    axes, places, left = figure.subplots(), np.arange(len(table)), np.zeros(len(table))
    for axis, colour in _COLOURS.items():
        impact = table[f"{axis}_nT"].to_numpy()
        axes.barh(places, impact, left=left, color=colour, label=axis.upper())
        left = left + impact
    axes.set_yticks(places, [name[:_LONGEST_NAME] for name in table["name"]], parse_math=False)
    axes.set_ylim(len(table) - 0.4, -0.6)
    axes.set_xlabel("Mean absolute SHAP value, summed over the components (nT)")
    axes.set_title(title)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="Component of B_MAG", loc="lower right")
    figure.savefig(path, dpi=120)
