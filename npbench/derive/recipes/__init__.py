"""NumPy's functions in simpler NumPy, written once for all frameworks. The reader reads these as it reads a kernel."""
