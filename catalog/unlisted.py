"""The published versions that lie in an archive whose catalog is lost."""

import re
from contextlib import suppress
from itertools import islice

from platmag.catalog.stores.store import Store
from platmag.mission.table import ARCHIVE_PATH_PATTERN
from platmag.product.integrity import CHECKSUMS_NAME

_MAX_FOLDERS = 200  # An archive may share its root with a whole data centre.


def version_folders(store: Store) -> list[str]:
    """Those nearest to the root are looked at first."""
    found, queue = [], [""]
    for folder in islice(queue, _MAX_FOLDERS):
        with suppress(PermissionError):
            names = sorted(store.names(folder) or [])
            if not re.search(r"/v[0-9]{4}$", folder):
                paths = (f"{folder}/{name}".lstrip("/") for name in names)
                queue.extend(path for path in paths if re.match(ARCHIVE_PATH_PATTERN, path))
            elif CHECKSUMS_NAME in names:
                found.append(folder)
    return found
