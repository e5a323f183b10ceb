"""The SQLite file of runs, cells and trials."""
