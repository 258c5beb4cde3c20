"""Calibrate a mission."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from platmag.api import PathLike
from platmag.api.options import BuildOptions, spelled_out
from platmag.extras import require_extra

if TYPE_CHECKING:
    from platmag.caching import Cache
    from platmag.producer.build import Release
    from platmag.producer.diagnostics.explain import Explanation
    from platmag.producer.diagnostics.tune import Tuning

TUNING_TRIALS, TUNING_ROWS, TUNING_EPOCHS = 20, 20_000, 400
EXPLAINED_ROWS = 100


@spelled_out
def build(
    mission: PathLike,
    version: str,
    out: PathLike,
    *,
    reuse: bool = False,
    **options: Unpack[BuildOptions],
) -> "Release":
    """Calibrate a mission, and write the release `out/<name>/v<version>`.

    `method` is "hybrid" (the default), "neural" or "analytic". `calibration` names a release whose
    calibration is applied, with no training. `scheduler` is the address of a Dask cluster.
    `data` and `reference` are where the mission file's relative paths start. A release that
    exists is an error, unless `reuse` is set and it has the same inputs and settings.
    """
    method, calibration = options.get("method"), options.get("calibration")
    if method == "neural" and not calibration:
        require_extra("neural", "Training the neural method")
    from platmag.mission import load_mission

    loaded = load_mission(mission, options.get("data"), options.get("reference"))
    from platmag.producer import build

    return build.build(
        loaded,
        version,
        Path(out),
        method=method,
        calibration=Path(calibration) if calibration else None,
        scheduler=options.get("scheduler"),
        reuse=reuse,
    )


def tune(
    mission: PathLike,
    *,
    trials: int = TUNING_TRIALS,
    rows: int = TUNING_ROWS,
    max_epochs: int = TUNING_EPOCHS,
    data: PathLike | None = None,
    reference: PathLike | None = None,
) -> "Tuning":
    """Search for the settings of `neural` on so many training rows. A second call resumes."""
    require_extra("tune", "Tuning")
    from platmag.mission import load_mission

    loaded = load_mission(mission, data, reference)
    from platmag.producer.diagnostics import tune

    return tune.tune(loaded, trials, rows, max_epochs)


def explain(
    mission: PathLike,
    release: PathLike,
    *,
    out: PathLike | None = None,
    rows: int = EXPLAINED_ROWS,
    data: PathLike | None = None,
    reference: PathLike | None = None,
) -> "Explanation":
    """Rank a release's features by their SHAP values, as a table and a figure in `out`."""
    require_extra("explain", "Explaining a calibration")
    from platmag.mission import load_mission

    loaded = load_mission(mission, data, reference)
    from platmag.producer.diagnostics import explain

    return explain.explain(loaded, Path(release), Path(out) if out else None, rows)


def cache(*, clear: bool = False) -> "Cache":
    """The work that is kept between runs: its `folder` and its `size` in bytes."""
    from platmag.caching import Cache

    found = Cache.default()
    if clear:
        found.clear()
    return found
