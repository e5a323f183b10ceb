"""The lowering to typed operations on mutable arrays, for a library of tensors such as torch."""
