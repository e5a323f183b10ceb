"""The printer for ONNX Runtime: a file that builds a graph, runs it and can save it."""
