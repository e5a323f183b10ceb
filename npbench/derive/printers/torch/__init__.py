"""A port in plain PyTorch, printed from the lowering to arrays."""
