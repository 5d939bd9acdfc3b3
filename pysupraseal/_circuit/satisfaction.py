"""Whether a witness satisfies a circuit, found on the host with no parameters."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pysupraseal._circuit.blocks import Block
from pysupraseal._circuit.packed import Packed
from pysupraseal._core.scalars import from_scalars
from pysupraseal._native import sparse
from pysupraseal._system.host import processor_count
from pysupraseal.errors import UnsatisfiedError

_LIBRARYS_FINDING = re.compile(r"(?:witness (\d+): )?.* constraint (\d+)")


def require_satisfied(blocks: Sequence[Block], witness: Packed) -> None:
    witness.check_values()
    evaluator, first_row = _evaluator(witness), 0
    pool = ThreadPoolExecutor(processor_count())
    try:
        for block, row in zip(blocks, pool.map(evaluator.first_failure, blocks), strict=True):
            if row is not None:
                # The values stay out of the message, which may be logged: a witness is secret.
                error = UnsatisfiedError(
                    f"the witness does not satisfy constraint {first_row + row}"
                )
                error.constraint, error.values = first_row + row, _values(evaluator, block, row)
                raise error
            first_row += block.row_count
    finally:
        pool.shutdown(cancel_futures=True)


def add_details(error: UnsatisfiedError, blocks: Sequence[Block], batch: Sequence[Packed]) -> None:
    """For an error of the library, which has only a message."""
    if not (finding := _LIBRARYS_FINDING.fullmatch(str(error))):
        return
    error.constraint = row = int(finding[2])
    for block in blocks:
        if row < block.row_count:
            error.values = _values(_evaluator(batch[int(finding[1] or 0)]), block, row)
            return
        row -= block.row_count


def _evaluator(witness: Packed) -> sparse.Evaluator:
    counts = np.bitwise_count(witness.others)
    return sparse.Evaluator(witness, np.cumsum(counts, dtype=np.uint64) - counts)


def _values(evaluator: sparse.Evaluator, block: Block, row: int) -> tuple[int, int, int]:
    a, b, c = from_scalars(evaluator.sides(block, row))
    return a, b, c
