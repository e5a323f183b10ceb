"""ONNX Runtime: the sessions that run graphs, and the operators that written ports may name."""
