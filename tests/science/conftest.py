import json

import numpy as np
import pytest
from cdflib.cdfwrite import CDF


@pytest.fixture(scope="session")
def write_cdf():
    def write(path, columns, attributes=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        with CDF(path) as cdf:
            cdf.write_globalattrs({name: {0: text} for name, text in (attributes or {}).items()})
            for name, values in columns.items():
                layout = {
                    "Variable": name,
                    "Data_Type": CDF.CDF_EPOCH if name == "Timestamp" else CDF.CDF_DOUBLE,
                    "Num_Elements": 1,
                    "Rec_Vary": True,
                    "Dim_Sizes": list(values.shape[1:]),
                    "Compress": 0,
                }
                if name == "Timestamp":
                    values = values.astype("M8[ms]") - np.datetime64("0000-01-01", "ms")
                cdf.write_var(layout, {"FILLVAL": [9999.0, "CDF_DOUBLE"]}, values.astype(float))
        return path

    return write


@pytest.fixture(scope="session")
def check_whole():
    """The study drew every figure, loads nothing, says it is simulated, and wrote strict JSON."""

    def check(study, figures):
        page = study.page.read_text()
        assert "Could not show" not in page
        assert "http:" not in page
        assert "https:" not in page
        assert "simulated data" in page
        assert page.count("<img") == len(list(study.path.glob("figures/*.png"))) == figures
        (path,) = study.path.glob("*.json")
        assert json.loads(path.read_text(), parse_constant=pytest.fail) == study.numbers
        assert study.numbers["simulated"] is True

    return check
