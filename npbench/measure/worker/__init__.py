"""The measuring process. It imports only the standard library, NumPy and the framework under test."""
