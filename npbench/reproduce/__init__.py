"""Measuring a stored run again, and packing one for somebody else."""
