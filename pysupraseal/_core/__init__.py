"""Groth16's values: scalars, points, parameters, assignments and proofs."""
