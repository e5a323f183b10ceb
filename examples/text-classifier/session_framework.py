"""Ports that hold an ONNX Runtime session of their own, as a service does."""

from npbench import Framework


class SessionFramework(Framework):
    distribution = "onnxruntime"
