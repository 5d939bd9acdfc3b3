from collections.abc import Callable
from typing import Literal, final

from pysupraseal._circuit.blocks import Block
from pysupraseal._circuit.variables import Variables
from pysupraseal._native.handles import Library

@final
class CircuitOwner:
    def __init__(
        self, library: Library, variables: Variables, blocks: tuple[Block, ...]
    ) -> None: ...
    @property
    def address(self) -> int:
        """The handle, which is good while this object lives."""

    def setup(
        self, backend: Literal["cpu", "cuda"], gpu: int, write: Callable[[memoryview], object]
    ) -> None:
        """Gives `write` the .params file in order. An exception there, or Ctrl-C, ends it."""

    def prepare_key(
        self,
        path: bytes,
        backend: Literal["cpu", "cuda"],
        gpu: int,
        memory_limit: int,
        write: Callable[[memoryview], object],
        progress: Callable[[int, int], object],
    ) -> None:
        """As `setup`, for the prepared key of the .params file at `path`."""
