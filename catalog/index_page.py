"""`index.html`: the archive for people, with no script and nothing from another host."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from platmag.catalog.listing import Contents

INDEX_NAME = "index.html"

_MARK = "<!DOCTYPE html>\n<!-- Written by platmag, which replaces it at each publication. -->\n"


def index_bytes(contents: Contents) -> bytes:
    templates = Environment(
        loader=PackageLoader("platmag.catalog", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return (_MARK + templates.get_template("index.html.j2").render(contents=contents)).encode()


def is_index_page(content: bytes) -> bool:
    return content.startswith(_MARK.encode())
