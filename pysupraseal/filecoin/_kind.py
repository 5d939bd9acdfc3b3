"""The kinds of proof, and the sizes of sector."""

from enum import StrEnum

SECTOR_SIZES = {
    2 << 10: "2KiB",
    8 << 20: "8MiB",
    512 << 20: "512MiB",
    32 << 30: "32GiB",
    64 << 30: "64GiB",
}


class Kind(StrEnum):
    POREP = "porep"
    SNAP_DEALS = "snap-deals"
    WINDOW_POST = "window-post"
    WINNING_POST = "winning-post"
