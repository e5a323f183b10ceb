"""Translating NumPy code into ONNX graphs."""
