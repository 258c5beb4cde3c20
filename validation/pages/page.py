"""A page of sections with text, figures and tables, in one file that loads nothing else."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from platmag.progress import steps
from platmag.threads import single_threaded_blas
from platmag.validation.pages.style import render

FIGURES_FOLDER = "figures"
_MOST_ROWS_UNFOLDED = 15


@dataclass(frozen=True)
class Cell:
    """A table's cell that is more than text."""

    text: str
    status: str = ""
    """Makes it a badge: passed, failed or skipped."""
    anchor: str = ""
    """The section that it links to."""


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    numbers: Sequence[int] = ()
    """The columns to align on the right."""

    @property
    def is_long(self) -> bool:
        return len(self.rows) > _MOST_ROWS_UNFOLDED


@dataclass
class Picture:
    name: str
    """Of its file, without the suffix: letters, digits, underscores and hyphens."""
    caption: str
    draw: Callable[[Figure], object]
    height_inches: float = 3.2
    png_base64: str = ""


@dataclass
class Section:
    anchor: str
    title: str
    text: str = ""
    status: str = ""
    blocks: list[str | Table | list[Picture]] = field(default_factory=list)
    """Paragraphs, tables, and groups of pictures."""


@dataclass
class Page:
    title: str
    subtitle: str
    simulated: bool
    """If so, every figure and table says it."""
    headline: str = ""
    status: str = ""
    notes: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What could not be shown. The page lists these under its headline."""

    @contextmanager
    def noting_faults(self, what: str) -> Iterator[None]:
        """An error becomes one of `problems`, and the rest of the page is still made."""
        try:
            with np.errstate(all="ignore"):
                yield
        except Exception as error:
            self.problems.append(f"Could not show {what}: {type(error).__name__}: {error}")

    def write(self, path: Path) -> None:
        """Each figure is in the page, and also in a folder beside it, for use elsewhere."""
        folder = path.parent / FIGURES_FOLDER
        folder.mkdir(exist_ok=True)
        groups = [block for each in self.sections for block in each.blocks]
        pictures = [picture for group in groups if isinstance(group, list) for picture in group]
        with single_threaded_blas():
            for picture in steps(pictures, "Drawing"):
                with self.noting_faults(f"the figure {picture.name}"):
                    png = render(picture.draw, picture.height_inches, simulated=self.simulated)
                    picture.png_base64 = base64.b64encode(png).decode()
                    (folder / f"{picture.name}.png").write_bytes(png)
        templates = Environment(
            loader=PackageLoader("platmag.validation.pages", ""),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        text = templates.get_template("page.html.j2").render(page=self)
        path.write_text(text, encoding="utf-8", errors="replace")


def number(value: object, digits: int = 2) -> str:
    """For a table's cell."""
    if not isinstance(value, int | float) or not np.isfinite(value):
        return "none"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{digits}f}"
