"""Which frameworks work on this machine, and environments for those that need their own."""
