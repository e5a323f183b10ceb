"""The printer for Cython."""
