import logging
from dataclasses import replace
from typing import Annotated

import typer

from pysupraseal._cli.calling import ADDRESS_HELP, needing_the_extra
from pysupraseal._cli.options import ConfigOption
from pysupraseal._cli.output import printable
from pysupraseal._daemon.config import parse_cluster, parse_level, read_config
from pysupraseal._daemon.log_stream import stderr_that_never_waits
from pysupraseal._system.address import parse_address


class _OneLine(logging.Formatter):
    """Clients' text must not be able to forge a line, or reach a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(super().formatMessage(record))


def serve(
    file: ConfigOption = None,
    listen: Annotated[
        str | None, typer.Option("--listen", "-l", metavar="ADDRESS", help=ADDRESS_HELP)
    ] = None,
    log_level: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="debug, info, warn or error.")
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Prove on a Ray cluster: host:port, auto or local."),
    ] = None,
) -> None:
    """Serve Filecoin's proofs to Curio, in place of cuzk."""
    config = read_config(file)
    if listen is not None:
        config = replace(config, listen=parse_address("--listen", listen))
    if log_level is not None:
        config = replace(config, level=parse_level("--log-level", log_level))
    if cluster is not None:
        config = replace(config, address=parse_cluster("--cluster", cluster))
    with needing_the_extra():
        from pysupraseal._daemon import server

    with stderr_that_never_waits():
        handler = logging.StreamHandler()
        handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s"))
        logging.basicConfig(handlers=[handler], level=config.level)
        server.serve(config)
