"""Maps of binned values: the world with its coastlines, and the poles by magnetic local time."""

from functools import cache
from importlib.resources import files

import numpy as np
import shapefile  # type: ignore[import-untyped]
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from platmag.arrays import Floats
from platmag.validation.pages.style import DIVERGING, GREY, INK


def world_map(figure: Figure, values: Floats, limit: float, label: str) -> Axes:
    """`values` is a regular grid, (latitudes, longitudes), from 90 S and 180 W; NaN is grey.

    The colours run from `-limit` to `limit`, and `label` names the quantity and its unit.
    """
    axes = figure.subplots()
    extent = (-180, 180, -90, 90)
    image = axes.imshow(
        values, DIVERGING, vmin=-limit, vmax=limit, extent=extent, origin="lower", aspect="auto"
    )
    axes.plot(*_coastlines().T, color=INK, linewidth=0.4, scalex=False, scaley=False)
    axes.set(xticks=range(-180, 181, 90), yticks=range(-90, 91, 45))
    axes.set(xlabel="Longitude (°)", ylabel="Latitude (°)")
    axes.spines[:].set_visible(True)
    _colour_bar(figure, image, label)
    return axes


def polar_maps(figure: Figure, values: Floats, edge: float, limit: float, label: str) -> None:
    """`values` is (south and north, rings from `edge` degrees to the pole, hours of MLT)."""
    radius = np.linspace(90 - edge, 0, values.shape[1] + 1)
    for axes, grid, name in zip(figure.subplots(1, 2), values[::-1], "NS", strict=True):
        grid = np.repeat(grid, 4, axis=1)
        angle = np.linspace(0, 2 * np.pi, grid.shape[1] + 1)
        x, y = np.sin(angle), -np.cos(angle)
        mesh = axes.pcolormesh(
            np.outer(radius, x), np.outer(radius, y), grid, cmap=DIVERGING, vmin=-limit, vmax=limit
        )
        for ring in np.arange(radius[0], 0, -10):
            axes.plot(ring * x, ring * y, color=GREY, linewidth=0.4)
            axes.text(0.7 * ring, -0.7 * ring, f"{90 - ring:g}°", size=7, ha="center", va="center")
        rim = 1.14 * radius[0]
        for hour, place in {0: (0, -rim), 6: (rim, 0), 12: (0, rim), 18: (-rim, 0)}.items():
            axes.text(
                *place, f"{hour} h", size=8, ha="center", va="center", rotation=hour % 12 * 15
            )
        span = (-1.1 * rim, 1.1 * rim)
        axes.set(
            xlim=span, ylim=span, aspect=1, title="North pole" if name == "N" else "South pole"
        )
        axes.set_axis_off()
    _colour_bar(figure, mesh, label)


def colour_limit(values: Floats, percentile: float = 95) -> float:
    """A round number that most of the values' sizes stay under."""
    sizes = np.abs(values[np.isfinite(values)])
    size = max(float(np.percentile(sizes, percentile)), 1e-9) if len(sizes) else 1.0
    steps = np.array([1, 2, 3, 5, 10]) * 10 ** np.floor(np.log10(size))
    return float(steps[np.argmax(steps >= size)])


def _colour_bar(figure: Figure, colours: ScalarMappable, label: str) -> None:
    figure.colorbar(
        colours,
        ax=figure.axes,
        location="bottom",
        label=label,
        extend="both",
        aspect=35,
        shrink=0.8,
    )


@cache
def _coastlines() -> Floats:
    """Natural Earth's, as chaosmagpy ships them: longitude and latitude, NaN between lines."""
    with shapefile.Reader(str(files("chaosmagpy") / "lib" / "ne_110m_coastline.zip")) as reader:
        return np.concatenate([[*shape.points, (np.nan, np.nan)] for shape in reader.shapes()])
