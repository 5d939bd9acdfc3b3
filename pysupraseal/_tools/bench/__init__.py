"""Timings of the synthetic workload, for `pysupraseal bench`."""
