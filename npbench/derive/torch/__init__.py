"""PyTorch: the reference's NumPy calls carried out on tensors, eagerly or as one compiled graph."""
