"""Counting the operations and the least memory traffic of one call, from its program."""
