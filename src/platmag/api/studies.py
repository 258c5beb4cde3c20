"""Science from a product. Each study writes a page, figures and numbers to a new folder."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from platmag.api import PathLike

if TYPE_CHECKING:
    from platmag.science.output import Study

MAP_BIN_DEGREES = 4.0
ASSIMILATION_STEP_S = 15.0


def compare(a: PathLike, b: PathLike, out: PathLike) -> Study:
    """Set two products side by side. Each is a release, or a folder of CDFs in GFZ's layout."""
    from platmag.science.compare import study

    return study.compare(Path(a), Path(b), Path(out))


def lithosphere(
    release: PathLike,
    out: PathLike,
    *,
    model: PathLike | None = None,
    bin_degrees: float = MAP_BIN_DEGREES,
    first_degree: int | None = None,
) -> Study:
    """Map the quiet field minus core and magnetosphere, beside a model of the lithosphere.

    `model` is an SHC or CHAOS file, to use in place of the release's own. Its degrees count from
    `first_degree`: by default, the first that the release's core does not hold.
    """
    from platmag.science.lithosphere import study

    return study.map_lithosphere(Path(release), Path(out), _path(model), bin_degrees, first_degree)


def assimilate(
    inputs: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    degree: int | None = None,
    step: float = ASSIMILATION_STEP_S,
    priors: PathLike | None = None,
    state: PathLike | None = None,
    epoch: date | str | None = None,
    model: PathLike | None = None,
    rc: PathLike | None = None,
) -> Study:
    """Make a field model from releases and CHAMP or Swarm files, with a Kalman filter.

    `degree` is the lithosphere's last, 60 by default. One row is taken every `step` seconds.
    `priors` is a TOML file of changes to the priors. `state` is an earlier study to continue.
    `epoch` is the model's time, by default the last row's. `model` is an SHC or CHAOS file to
    compare with. `rc` is the index by which the science satellites' quiet times are chosen.
    """
    from platmag.science.assimilate import study

    return study.assimilate(
        [Path(each) for each in ([inputs] if isinstance(inputs, str | Path) else inputs)],
        Path(out),
        degree=degree,
        step_s=step,
        priors=_path(priors),
        state=_path(state),
        epoch=epoch,
        model=_path(model),
        rc=_path(rc),
    )


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)
