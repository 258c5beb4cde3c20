"""Errors that users can act on. The command line prints them without a traceback."""


class PlatmagError(Exception):
    """A failure whose message names the file, the cause and the remedy."""

    exit_status = 2


class InputError(PlatmagError):
    """A mission file, data file or argument cannot be used."""


class RefusedError(PlatmagError):
    """The gate failed, or publication was refused."""

    exit_status = 1
