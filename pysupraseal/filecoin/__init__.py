"""Filecoin's four proofs, from their vanilla proofs to the bytes that go on chain."""

from pysupraseal.filecoin._kind import Kind
from pysupraseal.filecoin._parameters import Parameters
from pysupraseal.filecoin._payloads import MOST_PAYLOAD_BYTES, RequestError
from pysupraseal.filecoin._request import Request

__all__ = ["MOST_PAYLOAD_BYTES", "Kind", "Parameters", "Request", "RequestError"]
