"""Valid requests for sectors of any size, from the program sparse-sectors, which make builds."""

import base64
import json
import subprocess

from pysupraseal.filecoin._kind import SECTOR_SIZES, Kind
from pysupraseal.filecoin._messages import PROOF_KINDS

# The name in filecoin-proofs-api, and the network's number at 2 KiB.
_PROOF_TYPES = {
    "porep": ("StackedDrg{}V1_1", 5),
    "snap-deals": ("StackedDrg{}V1", 0),
    "window-post": ("StackedDrgWindow{}V1_2", 10),
    "winning-post": ("StackedDrgWinning{}V1", 0),
}


def sparse_message(kind, size, *, sectors=1, seed=1):
    """What Curio would send. `size` is such as "32GiB"."""
    name, first_number = _PROOF_TYPES[kind]
    index = list(SECTOR_SIZES.values()).index(size)
    arguments = ["sparse-sectors", kind, name.format(size), str(seed), str(sectors)]
    printed = json.loads(subprocess.check_output(arguments))
    message = {
        "proof_kind": PROOF_KINDS[Kind(kind)],
        "sector_size": list(SECTOR_SIZES)[index],
        "registered_proof": first_number + index,
        "miner_id": 1000,
    }
    if kind == "porep":
        output = base64.b64encode(bytes.fromhex(printed["Phase1Out"])).decode()
        envelope = {"SectorNum": 1, "Phase1Out": output, "SectorSize": message["sector_size"]}
        return message | {"sector_number": 1, "vanilla_proof": json.dumps(envelope).encode()}
    message["vanilla_proofs"] = list(map(bytes.fromhex, printed.pop("vanilla_proofs")))
    return message | {field: bytes.fromhex(value) for field, value in printed.items()}
