"""Python's own functions, in simpler Python."""
