"""Handing a user the code of a port, as a file."""
