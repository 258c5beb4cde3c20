"""A release's `README.txt`."""

import textwrap

from platmag.product import statements
from platmag.product.dictionary import dictionary_table
from platmag.product.manifest import Manifest

_FILES = """\
calcorr/          a CDF file a day: position, calibrated field and flags
chaos/            a CDF file a day: the reference field at the same times
netcdf/           a netCDF file a month, with all variables of both
calibration/      the fitted model, and the states that were followed through the mission
feature_list.csv  the input features, and why each is used or not
manifest.json     the SHA-256 of each file and input, the settings and the row counts
validation/       the report of the validation gate, once it has run"""

_EXAMPLE = """\
    import xarray
    data = xarray.open_mfdataset("netcdf/*.nc", data_vars="all").load()
    good = data.isel(Timestamp=(data.B_FLAG == 0) & (data.NaN_FLAG == 0))"""


def readme_text(manifest: Manifest) -> str:
    rows = manifest.rows
    extent = (
        f"{rows.written:,} rows from {manifest.start:%Y-%m-%d %H:%M:%S} to "
        f"{manifest.end:%Y-%m-%d %H:%M:%S} UTC, out of {rows.input:,} magnetometer readings."
    )
    flagged = "Flagged rows stay in the files, with their best values."
    sections = {
        statements.title(manifest): [_wrapped(statements.summary(manifest)), _wrapped(extent)],
        "Selecting good rows": [_wrapped(f"{flagged} {statements.GOOD_ROWS}"), _EXAMPLE],
        "Files": [_FILES],
        "Variables": [dictionary_table()],
        "How to cite": [statements.citation(manifest), _credit(manifest)],
    }
    return "\n\n".join(
        f"{heading}\n{'=' * len(heading)}\n\n" + "\n\n".join(paragraphs) + "\n"
        for heading, paragraphs in sections.items()
    )


def _credit(manifest: Manifest) -> str:
    credit = manifest.credit
    lines = {
        "Author": credit.author,
        "Institution": credit.institution,
        "Contact": credit.contact,
        "DOI": credit.doi,
        "Licence": credit.license or "none is stated; ask the producer",
        "Acknowledgement": credit.acknowledgement,
    }
    return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, width=100, break_long_words=False, break_on_hyphens=False)
