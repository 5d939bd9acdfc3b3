"""One partition for 32 GiB sectors, whose Merkle paths have the right shape and random contents.

They could not pass a Request's checks, so this writes the component's own bincode.
"""

import random
import struct
from functools import partial

from pysupraseal.filecoin import Parameters, Request

CHALLENGES, LAYERS, DRG_PARENTS, EXPANDER_PARENTS = 18, 11, 6, 8

_generator = random.Random(1)


def _digest():
    return _generator.getrandbits(254).to_bytes(32, "little")


def _listed(count, item):
    return struct.pack("<Q", count) + b"".join(item() for _ in range(count))


def _path(levels, arity):
    def level():
        return _listed(arity - 1, _digest) + struct.pack("<Q", _generator.randrange(arity))

    return _listed(levels, level)


def _inclusion(root):
    return struct.pack("<I", 1) + _path(9, 8) + _path(1, 8) + root + _digest()


def _porep():
    comm_r, comm_d, comm_c, comm_r_last = (_digest() for _ in range(4))

    def column():
        return bytes(4) + _listed(LAYERS, _digest) + _inclusion(comm_c)

    def label():
        return _listed(0, _digest) + struct.pack("<IQ", 1, _generator.getrandbits(30))

    def challenge():
        data = bytes(4) + comm_d + _digest() + _path(30, 2)
        columns = column() + _listed(DRG_PARENTS, column) + _listed(EXPANDER_PARENTS, column)
        return data + _inclusion(comm_r_last) + columns + _listed(1, label) + label()

    statement = comm_r + comm_d + b"".join(_digest() for _ in range(4)) + bytes(8)
    return statement + _listed(CHALLENGES, challenge)


def _post(sectors, challenges):
    def sector():
        root = _digest()
        return _listed(challenges, partial(_inclusion, root)) + _digest() + root

    statement = _digest() + _digest() + _listed(1, lambda: bytes(8) + _digest())
    return statement + _listed(sectors, sector)


_KINDS = {
    "porep": (8, _porep),
    "window-post": (13, partial(_post, 2349, 10)),
    "winning-post": (3, partial(_post, 66, 1)),
}


def made_up_request(kind):
    number, partition = _KINDS[kind]
    request = Request.__new__(Request)
    request._parameters = Parameters(kind, "32GiB")
    request._proof_type = {"kind": kind, "number": number}
    request._partitions = [partition()]
    return request
