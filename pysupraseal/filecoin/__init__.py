"""Filecoin's four proofs, from their vanilla proofs to the bytes that go on chain."""

from pysupraseal.filecoin._kind import Kind
from pysupraseal.filecoin._parameters import Parameters
from pysupraseal.filecoin._payloads import RequestError
from pysupraseal.filecoin._request import Request

__all__ = ["Kind", "Parameters", "Request", "RequestError"]
