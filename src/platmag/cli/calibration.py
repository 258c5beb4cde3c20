"""The commands that calibrate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Option, Typer

import platmag
from platmag.api.calibration import EXPLAINED_ROWS, TUNING_EPOCHS, TUNING_ROWS, TUNING_TRIALS
from platmag.api.options import spelled_out
from platmag.cli.parameters import (
    BuildFlags,
    Data,
    MissionFile,
    Out,
    Reference,
    ReleaseFolder,
    Version,
)

if TYPE_CHECKING:
    from platmag.producer.build import Release

app = Typer()


@app.command()
@spelled_out
def build(mission: MissionFile, version: Version, out: Out, **options: Unpack[BuildFlags]) -> None:
    """Calibrate a mission and write a release."""
    show_build(platmag.build(mission, version, out, **options))


@app.command()
def tune(
    mission: MissionFile,
    trials: Annotated[int, Option(help="In all, counting earlier runs.")] = TUNING_TRIALS,
    rows: Annotated[int, Option(help="The size of the subset.")] = TUNING_ROWS,
    max_epochs: int = TUNING_EPOCHS,
    data: Data = None,
    reference: Reference = None,
) -> None:
    """Search for the settings of the neural method, and print them."""
    print(
        platmag.tune(
            mission, trials=trials, rows=rows, max_epochs=max_epochs, data=data, reference=reference
        ).toml
    )


@app.command()
def explain(
    mission: MissionFile,
    release: ReleaseFolder,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default <name>_v<version>_explained.")
    ] = None,
    rows: Annotated[int, Option(help="How many rows to explain.")] = EXPLAINED_ROWS,
    data: Data = None,
    reference: Reference = None,
) -> None:
    """Rank a release's features by their SHAP values."""
    found = platmag.explain(mission, release, out=out, rows=rows, data=data, reference=reference)
    print(f"Mean absolute SHAP values{', from simulated data' if found.simulated else ''}:")
    print(found.table.to_string(index=False))
    print(f"Wrote {found.csv} and {found.figure}")


@app.command()
def cache(clear: Annotated[bool, Option("--clear", help="Empty it.")] = False) -> None:
    """Show where work is kept between runs, and its size."""
    found = platmag.cache(clear=clear)
    print(f"{found.folder}: {found.size / 1e6:,.0f} MB")


def show_build(built: "Release") -> None:
    rows = built.manifest.rows
    left_out = "".join(f", {count:,} left out ({why})" for why, count in rows.left_out.items())
    kind = " simulated" if built.manifest.simulated else ""
    verb = "Reused" if built.reused else "Built"
    print(f"{verb} {built.path}: {rows.written:,}{kind} rows{left_out}")
