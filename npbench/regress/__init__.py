"""Finding what got slower: `compare`, `gate`, `history` and comments on pull requests."""
