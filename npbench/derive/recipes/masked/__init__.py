"""NumPy's masked arrays, each as an array of values and one of booleans."""
