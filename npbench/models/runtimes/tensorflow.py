"""TensorFlow, on a SavedModel or a frozen graph. A session runs both, as in TensorFlow Serving."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from npbench.errors import Unavailable, UsageError, one_line
from npbench.inference.backends import Backend
from npbench.inference.weights import SAVED_MODEL, Weights
from npbench.models.runtimes.layers import chosen
from npbench.models.runtimes.packages import require
from npbench.spans.tensorflow_profiler import profiled_run

_SIGNATURE = "serving_default"
_IN_THE_CALLER = -1  # Operators take turns on the calling thread, as ONNX Runtime's do.


class TensorFlow(Backend):
    package = "tensorflow"

    def prepare(self) -> None:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        self.tf = tf = require(self.package, "tensorflow" if self.gpu is None else "tensorflow-gpu")
        if self.gpu is not None and self.gpu >= len(tf.config.list_physical_devices("GPU")):
            raise Unavailable(
                f"tensorflow {tf.__version__} finds no CUDA device {self.gpu}; see `npbench doctor`"
            )
        tf.config.experimental.enable_tensor_float_32_execution(False)

    def version(self) -> str:
        return self.tf.__version__

    def load(self, graph: Path, weights: Weights) -> None:
        v1 = self.tf.compat.v1
        config = v1.ConfigProto(
            intra_op_parallelism_threads=self.threads,
            inter_op_parallelism_threads=_IN_THE_CALLER,
            allow_soft_placement=True,  # A graph may name the devices that it was trained on.
            device_count={"GPU": int(self.gpu is not None)},
        )
        if self.gpu is not None:
            config.gpu_options.visible_device_list = str(self.gpu)
        with self.tf.Graph().as_default():
            session = v1.Session(config=config)
            if graph.name == SAVED_MODEL:
                inputs, outputs = self._saved_model(session, graph.parent, weights)
            else:
                inputs, outputs = self._frozen_graph(session, graph, weights)
        self.inputs, self.outputs = (
            list(map(session.graph.get_tensor_by_name, names)) for names in (inputs, outputs)
        )
        self.run = profiled_run(self.recorder, session)

    def _saved_model(self, session: Any, folder: Path, weights: Weights) -> tuple[list[str], list[str]]:
        signatures = self.tf.compat.v1.saved_model.load(session, ["serve"], str(folder)).signature_def
        if _SIGNATURE not in signatures:
            raise UsageError(f'{folder}: has no signature "{_SIGNATURE}"; save the model with one')
        inputs, outputs = (_tensors(getattr(signatures[_SIGNATURE], side)) for side in ("inputs", "outputs"))
        if len(inputs) > 1 and not weights.inputs:
            raise UsageError(
                f"{folder}: its inputs have no order; give the manifest's section "
                f'"inputs: [{", ".join(inputs)}]", in the order of preprocess'
            )
        return (
            [inputs[name] for name in chosen("input", weights.inputs, inputs, inputs)],
            [outputs[name] for name in chosen("output", weights.outputs, outputs, outputs)],
        )

    def _frozen_graph(self, session: Any, file: Path, weights: Weights) -> tuple[list[str], list[str]]:
        from google.protobuf.message import DecodeError

        try:
            definition = self.tf.compat.v1.GraphDef.FromString(file.read_bytes())
        except DecodeError as error:
            raise UsageError(
                f"{file}: is neither a binary frozen graph nor the folder of a SavedModel ({one_line(error, 80)})"
            ) from None
        self.tf.import_graph_def(definition, name="")
        operators = [one for one in session.graph.get_operations() if one.outputs]
        fed = [one.outputs[0].name for one in operators if one.type == "Placeholder"]
        last = [
            one.outputs[0].name
            for one in operators
            if one.inputs and not any(tensor.consumers() for tensor in one.outputs)
        ]
        known = [tensor.name for one in operators for tensor in one.outputs]
        inputs, outputs = (
            [name if ":" in name else f"{name}:0" for name in names]
            for names in (weights.inputs, weights.outputs)
        )
        return chosen("input", inputs, fed, known), chosen("output", outputs, last, known)

    def input_types(self) -> list[str]:
        return [tensor.dtype.name for tensor in self.inputs]

    def predict(self, inputs: Sequence[np.ndarray]) -> list[Any]:
        found = self.run(self.outputs, dict(zip(self.inputs, inputs, strict=False)))
        return [
            _decoded(one) if isinstance(one, np.ndarray) and one.dtype.hasobject else one for one in found
        ]


def _tensors(side: Mapping[str, Any]) -> dict[str, str]:
    """By their names in a signature, which keeps no order: output_2 comes before output_10."""
    names = sorted(side, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))
    return {name: side[name].name for name in names}


def _decoded(texts: np.ndarray) -> np.ndarray:
    """As the other backends give strings."""
    return np.frompyfunc(lambda text: text.decode(errors="surrogateescape"), 1, 1)(texts)
