"""Deriving JAX ports by tracing the reference with mutable arrays and structured loops."""
