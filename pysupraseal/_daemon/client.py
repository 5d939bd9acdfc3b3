"""Calls a daemon."""

import grpc

from pysupraseal._daemon.schema import (
    SERVICE,
    SIZE_LIMITS,
    Fields,
    Message,
    as_fields,
    message_types,
)
from pysupraseal._system.closing import Closing

OPTIONS = [*SIZE_LIMITS, ("grpc.enable_http_proxy", 0)]


class Client(Closing):
    def __init__(self, address: str) -> None:
        self.channel = grpc.insecure_channel(address, OPTIONS)

    def close(self) -> None:
        self.channel.close()

    def call(
        self, method: str, timeout: float | None = None, request: Message = None, **fields: object
    ) -> Fields:
        return as_fields(self.start(method, timeout, request, **fields).result())

    def start(
        self, method: str, timeout: float | None = None, request: Message = None, **fields: object
    ) -> Message:
        """Takes the request or its fields, and returns a future of the reply."""
        request_type, reply_type = message_types(method)
        stub = self.channel.unary_unary(
            f"/{SERVICE.full_name}/{method}", request_type.SerializeToString, reply_type.FromString
        )
        return stub.future(request_type(**fields) if request is None else request, timeout)
