"""Pickles that earlier releases wrote name these modules as they were then."""

import sys

from pysupraseal._core import assignment, layout, params, proof
from pysupraseal._system import devices

for module in (assignment, devices, layout, params, proof):
    sys.modules[f"pysupraseal._{module.__name__.rpartition('.')[2]}"] = module
