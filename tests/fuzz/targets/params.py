"""A .params file, opened, loaded, checked and proved with on the CPU back end.

No small change moves a section and leaves its points whole, so an input of six bytes is the counts
of a file that is made for it.
"""

import io
from functools import partial

import numpy as np
from fuzz import made_up_params, statement
from fuzz.harness import in_memory

from pysupraseal import Assignment, ParamsError, Prover, to_scalars
from pysupraseal._core.params_check import check_points
from pysupraseal._core.points import _swap_halves, to_file
from pysupraseal._core.verifier import KEY_POINTS
from pysupraseal._system.devices import DeviceId

_COUNTS = len(made_up_params.SECTION_GROUPS)


def seeds():
    return [statement.params(), statement.params() + b"transcript", bytes([1, 0, 0, 1, 0, 0])]


def accepts(data):
    if len(data) == _COUNTS:
        data = made_up_params.with_counts([count % 70 for count in data])
    with in_memory(data) as path:
        try:
            prover = Prover(path, device="cpu", verify=False)
        except ParamsError:
            return False
        with prover:
            loads = _passes(prover.wait_until_loaded)
            used = data[: len(data) - prover.params.trailing_bytes]
            assert loads == _are_on_their_curves(used)
            assert loads == _passes(partial(_check, prover.params))
            if loads and used != statement.params():
                _prove(prover)
    return loads


def _passes(check):
    try:
        check()
    except ParamsError:
        return False
    return True


def _check(params):
    check_points(params, DeviceId("cpu"), subgroups=False, hashed=False, progress=lambda *_: None)


def _are_on_their_curves(data):
    """By arkworks, for a file whose layout is right."""
    file = io.BytesIO(data)

    def is_a_point(group):
        raw = file.read(len(to_file(group())))
        try:
            return any(raw) and to_file(group.from_xy_bytes_unchecked_be(_swap_halves(raw))) == raw
        except ValueError:
            return False

    verdicts = [is_a_point(group) for _, group in KEY_POINTS]
    for group in made_up_params.SECTION_GROUPS:
        verdicts += [is_a_point(group) for _ in range(int.from_bytes(file.read(4), "big"))]
    assert file.tell() == len(data)
    return all(verdicts)


def _prove(prover):
    params = prover.params
    inputs, aux = params.input_count, params.aux_count
    in_b = np.arange(inputs + aux) < params.b_count
    values, rows = to_scalars((1 + x) % 5 for x in range(inputs + aux)), params.domain_size
    a, b, c = (to_scalars(x**power for x in range(rows)) for power in (1, 2, 3))
    assignment = Assignment(
        a=a,
        b=b,
        c=c,
        inputs=values[:inputs],
        aux=values[inputs:],
        a_aux_density=np.arange(aux) < params.a_count - inputs,
        b_input_density=in_b[:inputs],
        b_aux_density=in_b[inputs:],
    )
    prover.prove(assignment, r=3**100, s=5**100)
