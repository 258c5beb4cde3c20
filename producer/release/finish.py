"""The last step of writing a release: its README and its manifest."""

from pathlib import Path

from platmag.producer.release.readme import readme_text
from platmag.product.integrity import files_in, record_of
from platmag.product.manifest import MANIFEST_NAME, Manifest, is_covered
from platmag.progress import steps


def finish_release(folder: Path, manifest: Manifest) -> Manifest:
    """Write README.txt, and then the manifest, which is returned with `files` filled in."""
    (folder / "README.txt").write_bytes(readme_text(manifest).encode())
    names = [name for name in files_in(folder) if is_covered(name)]
    files = {name: record_of(folder / name) for name in steps(names, "Hashing the files")}
    finished = Manifest.model_validate(manifest.model_dump() | {"files": files})
    (folder / MANIFEST_NAME).write_bytes(f"{finished.model_dump_json(indent=1)}\n".encode())
    return finished
