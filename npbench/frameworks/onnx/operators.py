"""Where a written port gets `op` from, by which it names an ONNX operator."""

from npbench.derive.onnx.operators import op

__all__ = ["op"]
