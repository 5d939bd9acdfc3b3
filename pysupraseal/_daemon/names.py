"""What cuzk's protocol calls the kinds of proof and the circuits."""

from typing import NamedTuple

from pysupraseal.filecoin import Kind
from pysupraseal.filecoin._kind import SECTOR_SIZES


class Names(NamedTuple):
    number: int  # in ProofKind
    status: str
    circuit: str

    @property
    def metric(self) -> str:
        return self.status.replace("-", "_")


NAMES = {
    Kind.POREP: Names(1, "porep-c2", "porep"),
    Kind.SNAP_DEALS: Names(2, "snap-update", "snap"),
    Kind.WINDOW_POST: Names(3, "window-post", "wpost"),
    Kind.WINNING_POST: Names(4, "winning-post", "winning"),
}
KINDS = {names.number: kind for kind, names in NAMES.items()}

# Such as porep-32g and winning-2k.
CIRCUITS = {
    f"{names.circuit}-{spelled.removesuffix('iB').lower()}": (kind, size)
    for kind, names in NAMES.items()
    for size, spelled in SECTOR_SIZES.items()
}
