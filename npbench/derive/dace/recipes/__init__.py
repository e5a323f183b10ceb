"""NumPy's functions in terms of simpler ones. These files are translated like a reference, and never run.

Each function has the name and the leading arguments of NumPy's, and writes to an argument only if that does.
`raise` is a refusal: at once if it is sure to be reached, and otherwise when the program reaches it.
"""
