"""Refuse to build from a checkout without symbolic links, which would give an incomplete wheel."""

from pathlib import Path

from setuptools import setup

for part in ("producer", "validation", "catalog"):
    if not (Path(__file__).parent / "src" / "platmag" / part / "__init__.py").is_file():
        raise SystemExit(
            f"src/platmag/{part} must be a symbolic link to the folder {part}. "
            "Clone again with `git clone -c core.symlinks=true`."
        )

setup()
