"""Descriptors, suites and selection. Nothing here runs a kernel."""
