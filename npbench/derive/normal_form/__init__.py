"""The user's own source, made to stand alone: for what runs a function as it is written, and needs no types."""
