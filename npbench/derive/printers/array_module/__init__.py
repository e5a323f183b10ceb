"""A port that is the user's own source, with another module in NumPy's place. It needs only the normal form."""
