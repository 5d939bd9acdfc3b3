"""Opens the gRPC port: a private socket file, or TCP with or without TLS."""

import logging
import os
import socket
import ssl
import stat
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import grpc

from pysupraseal._daemon.config import Config
from pysupraseal._system.address import HostPort, SocketFile
from pysupraseal.errors import ArgumentError

log = logging.getLogger(__name__)


def warn_of_exposure(config: Config) -> None:
    if isinstance(config.listen, HostPort) and not config.listen.is_loopback:
        if config.certificate:
            anyone = "" if config.client_ca else ", and without tls.client_ca anyone may connect"
            risk = f"Curio's client is plaintext, so it needs a TLS proxy of its own{anyone}"
        else:
            risk = (
                "Curio's client is plaintext and has no authentication, so whoever reaches the "
                "port can submit and cancel jobs. Use a firewall, or [tls]"
            )
        log.warning("%s is beyond loopback. %s", config.listen, risk)
    if config.status_listen and not config.status_listen.is_loopback:
        log.warning("%s is beyond loopback. Anyone can read the status", config.status_listen)


def bind(server: grpc.aio.Server, config: Config) -> SocketFile | HostPort:
    """Returns the address, with the port that was chosen for port 0."""
    address, credentials = config.listen, credentials_of(config)

    def add_port() -> int:
        if credentials:
            return server.add_secure_port(str(address), credentials)
        return server.add_insecure_port(str(address))

    try:
        if isinstance(address, HostPort):
            return replace(address, port=add_port())
        _make_way(address.path)
        # A chmod afterwards would leave a moment in which anyone could connect.
        previous = os.umask(0o117)
        try:
            add_port()
        finally:
            os.umask(previous)
        return address
    except OSError as error:
        raise ArgumentError(f"cannot listen on {address}: {error.strerror or error}") from None
    except RuntimeError:
        raise ArgumentError(
            f"cannot listen on {address}: it is in use, not permitted, or not of this machine"
        ) from None


def _make_way(path: Path) -> None:
    """gRPC would replace the socket of a daemon that is running."""
    path.parent.mkdir(mode=0o750, parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        if not stat.S_ISSOCK(path.lstat().st_mode):
            raise OSError("something that is not a socket has that name")
        with socket.socket(socket.AF_UNIX) as probe, suppress(ConnectionRefusedError):
            probe.settimeout(1)
            probe.connect(os.fspath(path))
            raise OSError("another program is listening there")
        path.unlink()


def credentials_of(config: Config) -> grpc.ServerCredentials | None:
    if not (config.certificate and config.private_key):
        return None
    # gRPC would only say that it cannot bind.
    trial, keys = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), "tls.certificate and tls.private_key"
    try:
        trial.load_cert_chain(config.certificate, config.private_key, password=b"")
        pair = config.private_key.read_bytes(), config.certificate.read_bytes()
        if not config.client_ca:
            return grpc.ssl_server_credentials([pair])
        keys = "tls.client_ca"
        trial.load_verify_locations(config.client_ca)
        return grpc.ssl_server_credentials(
            [pair], config.client_ca.read_bytes(), require_client_auth=True
        )
    except OSError as error:
        raise ArgumentError(f"cannot use {keys}, as unencrypted PEM: {error.strerror}") from None
