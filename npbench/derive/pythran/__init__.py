"""Rewriting a reference into the NumPy that Pythran compiles."""
