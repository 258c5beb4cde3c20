"""The simulated second satellite, saved again in other ways."""

import cdflib
import numpy as np
from cdflib.cdfwrite import CDF
from validation.spoiling import with_table

_KINDS = {"f": CDF.CDF_DOUBLE, "u": CDF.CDF_UINT1}


def write_cdf(path, variables, attributes=None):
    """Times in whole numbers are TT2000, and otherwise CDF_EPOCH."""
    with CDF(path, cdf_spec={"Compressed": 0}) as cdf:
        cdf.write_globalattrs({name: {0: value} for name, value in (attributes or {}).items()})
        for name, values in variables.items():
            kind = _KINDS.get(values.dtype.kind, CDF.CDF_TIME_TT2000)
            if name in ("Timestamp", "EPOCH") and values.dtype.kind == "f":
                kind = CDF.CDF_EPOCH
            layout = {"Variable": name, "Data_Type": kind, "Num_Elements": 1, "Rec_Vary": True}
            layout |= {"Dim_Sizes": list(values.shape[1:]), "Compress": 0}
            cdf.write_var(layout, {}, np.ascontiguousarray(values))


def with_companion(mission, folder, change, attributes=None):
    """The mission, with its second satellite's variables passed through `change`."""
    for path in mission.data_files("conjunctions", mission.settings.conjunctions.files):
        cdf = cdflib.CDF(path)
        variables = {name: cdf.varget(name) for name in cdf.cdf_info().zVariables}
        write_cdf(folder / path.name, change(variables), attributes)
    return with_table(mission, "conjunctions", files=str(folder / "*.cdf"))
