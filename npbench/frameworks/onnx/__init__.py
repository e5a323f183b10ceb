"""ONNX Runtime: a translator from NumPy code to ONNX graphs, and the sessions that run them."""
