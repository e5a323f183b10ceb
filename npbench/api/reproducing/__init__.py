"""What `replay` and `pack` are made of."""
