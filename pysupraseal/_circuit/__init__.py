"""Constraint systems, their witnesses, and parameters for development."""

from pysupraseal._circuit.circuit import Circuit
from pysupraseal._circuit.keygen import setup
from pysupraseal._circuit.prepared import prepare_key
from pysupraseal._circuit.witness import Witness

__all__ = ["Circuit", "Witness", "prepare_key", "setup"]
