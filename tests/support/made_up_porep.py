"""A partition of a 32 GiB PoRep whose Merkle paths have the right shape and random contents."""

import random
import struct

from pysupraseal.filecoin import Parameters, Request

CHALLENGES, LAYERS, DRG_PARENTS, EXPANDER_PARENTS = 18, 11, 6, 8


def made_up_request():
    """It could not pass a Request's checks, so this writes the component's own bincode."""
    generator = random.Random(1)

    def digest():
        return generator.getrandbits(254).to_bytes(32, "little")

    def listed(count, item):
        return struct.pack("<Q", count) + b"".join(item() for _ in range(count))

    def path(levels, arity):
        return listed(
            levels,
            lambda: listed(arity - 1, digest) + struct.pack("<Q", generator.randrange(arity)),
        )

    def inclusion(root):
        return struct.pack("<I", 1) + path(9, 8) + path(1, 8) + root + digest()

    def column():
        return bytes(4) + listed(LAYERS, digest) + inclusion(comm_c)

    def label():
        return listed(0, digest) + struct.pack("<IQ", 1, generator.getrandbits(30))

    def challenge():
        data = bytes(4) + comm_d + digest() + path(30, 2)
        columns = column() + listed(DRG_PARENTS, column) + listed(EXPANDER_PARENTS, column)
        return data + inclusion(comm_r_last) + columns + listed(1, label) + label()

    comm_r, comm_d, comm_c, comm_r_last = (digest() for _ in range(4))
    statement = comm_r + comm_d + b"".join(digest() for _ in range(4)) + bytes(8)
    request = Request.__new__(Request)
    request._parameters = Parameters("porep", "32GiB")
    request._proof_type = {"kind": "porep", "number": 8}
    request._partitions = [statement + listed(CHALLENGES, challenge)]
    return request
