"""What the commands that call a running daemon share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pysupraseal._daemon.config import read_config
from pysupraseal._system.address import parse_address
from pysupraseal.errors import Error, LibraryError

if TYPE_CHECKING:
    from pysupraseal._daemon.client import Client

ADDRESS_HELP = "unix:///path or host:port. By default the file's daemon.listen."
PATIENCE_SECONDS = 10


@contextmanager
def needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise LibraryError(f"{error}: install pysupraseal with its extra [daemon]") from None


@contextmanager
def calling(address: str | None, config_file: Path | None) -> Iterator["Client"]:
    """Leaving ends the calls that are under way."""
    if address is None:
        target = read_config(config_file).listen
    else:
        target = parse_address("the address", address)
    with needing_the_extra():
        import grpc

        from pysupraseal._daemon.client import Client

    with Client(str(target)) as client:
        try:
            client.call("GetStatus", PATIENCE_SECONDS)
        except grpc.RpcError as error:
            raise Error(f"no daemon answers without TLS at {target}: {error.details()}") from None
        try:
            yield client
        except grpc.RpcError as error:
            raise Error(f"{error.details()} ({error.code().name} from {target})") from None
