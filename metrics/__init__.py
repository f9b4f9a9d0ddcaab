"""Similarity, matching, coefficients and intervals, as pure functions on arrays."""
