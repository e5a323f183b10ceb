"""JAX: written ports, and ports derived by tracing the reference with mutable arrays and structured loops."""
