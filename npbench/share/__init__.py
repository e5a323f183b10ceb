"""One place for a team's results: the service, pushing to it or to Dana, and importing other programs' files."""
