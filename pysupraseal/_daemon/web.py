"""GET /health, /metrics and /status, over HTTP."""

import asyncio
import json
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import NamedTuple

from pysupraseal._daemon.service import Service
from pysupraseal._daemon.status import readiness_fields
from pysupraseal._system.address import HostPort
from pysupraseal.errors import ArgumentError

log = logging.getLogger(__name__)


class _Page(NamedTuple):
    text: str
    media_type: str = "application/json"
    code: HTTPStatus = HTTPStatus.OK


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, address: HostPort, service: Service) -> None:
        self.address_family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        self._service, self._loop = service, asyncio.get_running_loop()
        super().__init__((address.host, address.port), _Handler)

    def page(self, path: str) -> _Page | None:
        return asyncio.run_coroutine_threadsafe(self._page(path), self._loop).result()

    def handle_error(self, *_: object, **__: object) -> None:
        log.debug("an HTTP request failed", exc_info=True)

    async def _page(self, path: str) -> _Page | None:
        if path == "/metrics":
            text = await self._service.metrics.text()
            return _Page(text, "text/plain; version=0.0.4; charset=utf-8")
        if path == "/status":
            return _Page(json.dumps(await self._service.status.read()))
        return self._health_pages().get(path)

    def _health_pages(self) -> dict[str, _Page]:
        status = self._service.status
        conditions = status.conditions(self._service.proving.engine.stats())
        kinds = readiness_fields(conditions)
        documents = {f"/health/{each['proof_kind']}": each for each in kinds}
        documents["/health"] = {"ready": status.is_serving(conditions), "readiness": kinds}
        codes = {True: HTTPStatus.OK, False: HTTPStatus.SERVICE_UNAVAILABLE}
        return {
            path: _Page(json.dumps(each), code=codes[each["ready"]])
            for path, each in documents.items()
        }


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        if not (page := self.server.page(self.path.partition("?")[0])):
            self.send_error(
                HTTPStatus.NOT_FOUND, explain="The pages are /health, /metrics and /status"
            )
            return
        body = page.text.encode()
        self.send_response(page.code)
        self.send_header("Content-Type", page.media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        log.debug(format, *arguments)


@contextmanager
def serving_pages(address: HostPort, service: Service) -> Iterator[HostPort]:
    try:
        server = _Server(address, service)
    except (OSError, UnicodeError) as error:
        raise ArgumentError(f"cannot listen on daemon.status_listen, {address}: {error}") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield replace(address, port=server.server_address[1])
        finally:
            server.shutdown()
