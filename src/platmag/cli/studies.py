"""`platmag compare`, `lithosphere` and `assimilate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from platmag.api import studies
from platmag.cli.parameters import ReleaseFolder

if TYPE_CHECKING:
    from platmag.science.output import Study

app = Typer()

_PRODUCT = "A release, or a folder of CDF files in GFZ's layout."
Out = Annotated[Path, Option(metavar="DIR", help="A new folder for the page, figures and numbers.")]
Model = Annotated[Path | None, Option(metavar="FILE", help="An SHC or CHAOS file to compare with.")]


@app.command()
def compare(
    a: Annotated[Path, Argument(metavar="A", help=_PRODUCT)],
    b: Annotated[Path, Argument(metavar="B", help=_PRODUCT)],
    out: Out,
) -> None:
    """Compare two calibrations of the same satellite."""
    _show(studies.compare(a, b, out))


@app.command()
def lithosphere(
    release: ReleaseFolder,
    out: Out,
    model: Model = None,
    bin_degrees: Annotated[float, Option(help="The side of a bin.")] = studies.MAP_BIN_DEGREES,
    first_degree: Annotated[
        int | None, Option(help="Of --model; by default the first above the release's core.")
    ] = None,
) -> None:
    """Map the lithospheric field, beside a model of it."""
    _show(
        studies.lithosphere(
            release, out, model=model, bin_degrees=bin_degrees, first_degree=first_degree
        )
    )


@app.command()
def assimilate(
    out: Out,
    inputs: Annotated[
        list[Path] | None, Argument(help="Releases, and CHAMP or Swarm files or folders of them.")
    ] = None,
    degree: Annotated[int | None, Option(help="The lithosphere's last; 60 by default.")] = None,
    step: Annotated[
        float, Option(metavar="SECONDS", help="Take one row in each such span.")
    ] = studies.ASSIMILATION_STEP_S,
    priors: Annotated[Path | None, Option(metavar="FILE", help="TOML: priors to change.")] = None,
    state: Annotated[Path | None, Option(metavar="DIR", help="Continue this earlier run.")] = None,
    epoch: Annotated[
        str | None, Option(metavar="DATE", help="Forecast to this time, past the data's end.")
    ] = None,
    model: Model = None,
    rc: Annotated[
        Path | None, Option(metavar="FILE", help="The RC index; by default chaosmagpy's.")
    ] = None,
) -> None:
    """Make a field model with a Kalman filter."""
    _show(
        studies.assimilate(
            inputs or [],
            out,
            degree=degree,
            step=step,
            priors=priors,
            state=state,
            epoch=epoch,
            model=model,
            rc=rc,
        )
    )


def _show(study: Study) -> None:
    print(f"{'Simulated data: ' * study.numbers['simulated']}{study.summary}")
    print(f"The page is {study.page}.")
