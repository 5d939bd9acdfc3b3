"""A small real circuit with its own parameters, for `pysupraseal demo`."""
