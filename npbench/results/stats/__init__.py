"""Statistics as pure functions of per-trial medians. Samples within one process are not independent."""
