"""The `pysupraseal` command."""

import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from pysupraseal import __version__
from pysupraseal._cli import (
    bench,
    check,
    circuits,
    demo,
    export,
    filecoin,
    info,
    inspect,
    prepare,
    prove,
    remote,
    selftest,
    serve,
    status,
    timeline,
    verify,
)
from pysupraseal._cli.output import complain
from pysupraseal.errors import Error

EXIT_ERROR = 2  # 1 is for a check that gave the answer no

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    info.info,
    demo.demo,
    circuits.setup,
    prove.prove,
    verify.verify,
    export.export,
    circuits.convert,
    filecoin.c2,
    check.check,
    serve.serve,
    status.status,
    remote.submit,
    remote.cancel,
    remote.preload,
    inspect.inspect,
    selftest.selftest,
    bench.bench,
    timeline.timeline,
):
    app.command()(command)
filecoin.app.command()(prepare.prepare)
app.add_typer(filecoin.app, name="filecoin")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"pysupraseal {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A Groth16 prover over BLS12-381, for Filecoin."""


def run(arguments: Sequence[str] | None = None) -> None:
    """Ends in SystemExit."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: complain("warning", str(message))
        try:
            app(arguments, prog_name="pysupraseal")
        except (Error, OSError, MemoryError) as error:
            complain("error", str(error) or "out of memory")
            sys.exit(EXIT_ERROR)


def main() -> None:
    # Unwinding removes drafts and temporary parameter files, which can be tens of GiB.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    run()
