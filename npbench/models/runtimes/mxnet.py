"""MXNet, on a symbol and its params. It needs NumPy 1, and so an environment of its own."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from npbench.errors import Unavailable, UsageError
from npbench.frameworks.packages import require
from npbench.inference.backends import Backend
from npbench.inference.weights import Weights
from npbench.models.runtimes.layers import chosen
from npbench.spans.mxnet_profiler import profile_mxnet

_INSTALL = "`npbench doctor --install mxnet` gives it an environment of its own"
_KEPT_SHAPES = 256


class MxNet(Backend):
    package = "mxnet"

    def prepare(self) -> None:
        if not np.__version__.startswith("1."):
            raise Unavailable(f"MXNet needs NumPy 1, and this is NumPy {np.__version__}; {_INSTALL}")
        if self.gpu is not None:
            raise Unavailable("the backend mxnet runs only on the CPU")
        vars(np).setdefault("bool", bool)  # Its import uses this alias, which NumPy 1.24 dropped.
        self.mx = require(self.package, _INSTALL)

    def version(self) -> str:
        return self.mx.__version__

    def load(self, graph: Path, weights: Weights) -> None:
        symbol = self._read(self.mx.sym.load, graph, "symbol")
        saved = self._read(self.mx.nd.load, weights.beside(graph), "params") if weights.weights_path else {}
        params = {
            name.removeprefix("arg:").removeprefix("aux:"): value for name, value in dict(saved).items()
        }
        if weights.outputs:
            inner = symbol.get_internals()
            known = inner.list_outputs()
            named = [name if name in known else f"{name}_output" for name in weights.outputs]
            symbol = self.mx.sym.Group(
                [inner[one] for one in chosen("output", named, symbol.list_outputs(), known)]
            )
        # A symbol that was trained through `Module` keeps its labels, which predicting does not read.
        free = [name for name in symbol.list_inputs() if name not in params and not name.endswith("_label")]
        self.inputs = chosen("input", weights.inputs, free, free)
        unfed = [name for name in free if name not in self.inputs]
        if unfed or (len(free) > 1 and not weights.weights_path and not weights.inputs):
            raise UsageError(
                f'{graph}: nothing gives a value to "{(unfed or free)[-1]}"; '
                'name its .params file as "weights_path", or every input under "inputs"'
            )
        self.real = np.float64 if any(one.dtype == np.float64 for one in params.values()) else np.float32
        self.symbol, self.params, self.order = symbol, params, symbol.list_inputs()
        has_labels = len(self.order) > len(self.inputs) + len(params.keys() & set(self.order))
        self.labels: Callable[..., dict[str, Any]] = (
            functools.lru_cache(_KEPT_SHAPES)(self._labels) if has_labels else lambda shapes: {}
        )
        flags = profile_mxnet(self.recorder, self.mx)
        # What Gluon's `hybridize` makes. An executor would have to be bound anew, in a query, for each batch size.
        self.function = self.mx.nd.CachedOp(symbol, [("static_alloc", True), *flags])

    def _read(self, load: Callable[[str], Any], file: Path, kind: str) -> Any:
        try:
            return load(str(file))
        except self.mx.MXNetError as error:
            cause = str(error).strip().splitlines()[-1].removeprefix("MXNetError: ")
            raise UsageError(f"{file}: is no {kind} file that MXNet can read ({cause:.120})") from None

    def _labels(self, shapes: tuple[tuple[int, ...], ...]) -> dict[str, Any]:
        """Zeros for the arguments that are neither inputs nor params."""
        needed = self.symbol.infer_shape(**dict(zip(self.inputs, shapes, strict=True)))[0]
        return {
            name: self.mx.nd.zeros(shape, dtype=self.real)
            for name, shape in zip(self.symbol.list_arguments(), needed, strict=True)
            if name not in self.params and name not in self.inputs
        }

    def input_types(self) -> list[str]:
        # A symbol seldom has them, and MXNet cannot infer them from the params through an operator like Dropout.
        return [""] * len(self.inputs)

    def predict(self, inputs: Sequence[np.ndarray]) -> list[Any]:
        values = self.params | self.labels(tuple(array.shape for array in inputs))
        for name, array in zip(self.inputs, inputs, strict=True):
            values[name] = self.mx.nd.array(array, dtype=self.real if array.dtype == float else array.dtype)
        found = self.function(*map(values.__getitem__, self.order))
        # Copying waits for the engine.
        return [output.asnumpy() for output in (found if isinstance(found, list) else [found])]
