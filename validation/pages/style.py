"""One look for every figure. The colours stay distinct for colour-blind readers."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import matplotlib.dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# From the palette of Okabe and Ito.
BLUE, ORANGE, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
INK, GREY, FAINT = "#1c2128", "#6b7480", "#dde1e6"
SERIES = (BLUE, ORANGE, GREEN, PURPLE)
DASHES = ("-", "--", ":", "-.")
DIVERGING = mpl.colormaps["RdBu_r"].with_extremes(bad="#d5d8dc")

WIDTH_INCHES = 5.0
"""Narrow enough to be read on a phone. A wider screen shows figures side by side."""
_DOTS_AN_INCH = 160
_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.parse_math": False,  # a dollar sign in a user's text stays one
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # which spares the search for a free place
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 1.6,
    "legend.columnspacing": 1.2,
}


def render(draw: Callable[[Figure], object], height_inches: float, *, simulated: bool) -> bytes:
    """A PNG file of what `draw` puts on an empty figure, whatever the caller's own style is."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        figure = Figure((WIDTH_INCHES, height_inches), _DOTS_AN_INCH, layout="constrained")
        draw(figure)
        if simulated:
            figure.suptitle("SIMULATED DATA", x=0.99, ha="right", size=8, weight="bold", color=GREY)
        file = io.BytesIO()
        figure.savefig(file, format="png", pil_kwargs={"compress_level": 3})
    return file.getvalue()


def legend_below(figure: Figure, axes: Axes, columns: int = 4) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)


def time_axis(axes: Axes) -> None:
    locator = matplotlib.dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    formatter = matplotlib.dates.ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=locator, major_formatter=formatter, label_text="Time (UTC)")
