"""The store of runs, and what is computed from it: summaries, series and statistics."""
