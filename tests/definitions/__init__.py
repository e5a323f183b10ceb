"""Second definitions of the benchmarks that have no recorded case, by a library or by another formula.

Each function has its benchmark's name and arguments. It gives what the reference returns, then what it writes.
"""
