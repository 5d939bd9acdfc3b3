"""How much host memory parameters and partitions take."""

from collections.abc import Iterable

from pysupraseal._assignment import Assignment
from pysupraseal._circuit.witness import Witness
from pysupraseal._devices import Target, describe
from pysupraseal._layout import SCALAR_BYTES
from pysupraseal._params import Params

_MIB = 1 << 20
_PAGE_SCALARS = 128


def pooled_count(scalars: int) -> int:
    """Rounds up to one of four sizes an octave, so that circuits share the pool's blocks."""
    step = max(_PAGE_SCALARS, 1 << max(scalars.bit_length() - 3, 0))
    return -(-scalars // step) * step


def row_bytes(params: Params) -> int:
    """For a, b and c together."""
    return 3 * pooled_count(params.domain_size) * SCALAR_BYTES


def aux_bytes(params: Params) -> int:
    return pooled_count(params.aux_count) * SCALAR_BYTES


def witness_bytes(params: Params, largest_so_far: int) -> int:
    """Twice a witness, for its maker's copy. Until one is seen, no value is taken to be 0 or 1."""
    most = (params.input_count + params.aux_count) * SCALAR_BYTES + params.aux_count // 4 + 16
    return 2 * (largest_so_far or most)


def partition_bytes(partition: Assignment | Witness) -> int:
    if isinstance(partition, Assignment):
        return 3 * partition.a.nbytes + partition.inputs.nbytes + partition.aux.nbytes
    packed = partition._packed
    return packed.inputs.nbytes + 2 * packed.ones.nbytes + packed.other_values.nbytes


def params_bytes(params: Params, targets: Iterable[Target], vram_limit: int | None) -> int:
    """An upper bound, from the library's memory plan, provided that a GPU is not shared."""
    bases = params.file_bytes - params.trailing_bytes
    terms = max(params.domain_size, params.input_count + params.aux_count + 128)
    vector = terms * SCALAR_BYTES
    device, *others = map(describe, targets)
    if device.id == "cpu":
        workspace = 7 * vector + 160 * min(24 * terms, _MIB) + _MIB
        return bases + min(workspace, vram_limit or workspace)
    smallest = min(each.memory_bytes for each in (device, *others))
    budget = min(smallest - 1024 * _MIB, vram_limit or smallest) * 15 // 16
    return 0 if bases + vector * 9 // 4 + 2 * _MIB <= budget else bases
