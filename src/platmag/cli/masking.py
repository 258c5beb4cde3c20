"""Keep a password out of the error messages, in whichever argument it was given."""

import io
import re
from typing import TextIO

_LOGIN = re.compile(r"(?:[^:]*:/+)?+[^:/]*(:.+@)", re.DOTALL)


class MaskedStream(io.TextIOBase):
    def __init__(self, stream: TextIO, passwords: list[str]) -> None:
        self._stream, self._passwords = stream, passwords

    def write(self, text: str) -> int:
        for password in self._passwords:
            text = text.replace(password, ":***@")
        return self._stream.write(text)

    def isatty(self) -> bool:
        return self._stream.isatty()


def passwords_in(arguments: list[str]) -> list[str]:
    """Each from its colon to its @: as typed, as a path holds it, and as it is quoted."""
    typed = [login[1] for login in map(_LOGIN.match, arguments) if login]
    return [form for text in typed for form in (text, re.sub("/+", "/", text), repr(text)[1:-1])]
