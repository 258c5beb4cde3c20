"""The command line: a thin layer over the functions of the same names in `platmag`."""

import signal
import sys
from contextlib import redirect_stderr

import typer

from platmag.api.gate import GateFailedError
from platmag.cli import archive, calibration, gate, inputs, simulation, studies, whole_path
from platmag.cli.masking import MaskedStream, passwords_in
from platmag.errors import InputError, PlatmagError

app = typer.Typer(
    help="Calibrate satellite platform magnetometers into validated, published data products.",
    epilog="Exit status: 0 done, 1 the gate failed or publication was refused, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


for commands in (whole_path, simulation, inputs, calibration, gate, archive, studies):
    app.add_typer(commands.app)


def main() -> None:
    # As an exception, so that a terminated run still clears away its half-written folder.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    passwords = passwords_in(sys.argv[1:])
    with redirect_stderr(MaskedStream(sys.stderr, passwords) if passwords else sys.stderr):
        _run()


def _run() -> None:
    try:
        app(prog_name="platmag")
    except PlatmagError as error:
        if isinstance(error, GateFailedError):
            gate.show_report(error.report)
        _fail(str(error), error.exit_status)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        remedy = "Check the path, its permissions and the free space on the disk."
        _fail(f"{place}{error.strerror or error}. {remedy}", InputError.exit_status)


def _fail(message: str, status: int) -> None:
    print(f"platmag: {message}", file=sys.stderr)
    sys.exit(status)
