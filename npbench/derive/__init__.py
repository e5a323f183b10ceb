"""Deriving ports from a NumPy reference. Nothing here knows of timing or storage."""
