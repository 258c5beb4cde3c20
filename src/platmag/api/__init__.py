"""One function for each command. Each imports what it needs, so `import platmag` stays instant."""

from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | Path
