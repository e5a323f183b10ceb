"""Reading a NumPy function into a program: the Python that is not about arrays is evaluated, and the rest is kept."""
