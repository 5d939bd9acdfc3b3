"""Where things are in a .params file."""

import itertools

from support.probe import QUERIES, section_sizes

SECTIONS = ("ic", *QUERIES)
KEY_BYTES = 864
KEY_OFFSETS = {
    "alpha_g1": 0,
    "beta_g1": 96,
    "beta_g2": 192,
    "gamma_g2": 384,
    "delta_g1": 576,
    "delta_g2": 672,
}


def width_of(section):
    return 192 if section == "b_g2" else 96


def section_starts(circuit):
    """Where each section's count is."""
    sizes = zip(SECTIONS, section_sizes(circuit), strict=True)
    lengths = (4 + count * width_of(section) for section, count in sizes)
    return dict(zip(SECTIONS, itertools.accumulate(lengths, initial=KEY_BYTES), strict=False))


def replaced(raw, at, piece):
    return raw[:at] + piece + raw[at + len(piece) :]
