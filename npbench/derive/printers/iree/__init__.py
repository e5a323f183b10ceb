"""The printer for IREE."""
