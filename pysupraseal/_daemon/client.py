"""Calls a daemon."""

import grpc

from pysupraseal._closing import Closing
from pysupraseal._daemon.schema import SERVICE, SIZE_LIMITS, Message, message_types


class Client(Closing):
    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None = None) -> None:
        options = [*SIZE_LIMITS, ("grpc.enable_http_proxy", 0)]
        if credentials:
            self.channel = grpc.secure_channel(address, credentials, options)
        else:
            self.channel = grpc.insecure_channel(address, options)

    def close(self) -> None:
        self.channel.close()

    def start(self, method: str, timeout: float | None = None, **fields: object) -> Message:
        """Returns a future of the reply."""
        request_type, reply_type = message_types(method)
        stub = self.channel.unary_unary(
            f"/{SERVICE.full_name}/{method}", request_type.SerializeToString, reply_type.FromString
        )
        return stub.future(request_type(**fields), timeout)
