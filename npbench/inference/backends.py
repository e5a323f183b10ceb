"""The base class of the runtimes that run a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from npbench.inference.weights import Weights
from npbench.spans.recorder import Recorder


class Backend:
    """A runtime. A suite adds one as `model_info/backends/NAME.py`, with one subclass of this in it."""

    #: The backend whose graph it takes from a manifest that has none under its own name.
    reads = ""
    #: The module of a built-in backend's runtime. Its cached outputs are made again when that changes.
    package = ""

    def __init__(self, threads: int, gpu: int | None, recorder: Recorder) -> None:
        self.threads, self.gpu, self.recorder = threads, gpu, recorder

    def prepare(self) -> None:
        """Import the runtime, or raise `Unavailable`."""

    def version(self) -> str:
        return "unknown"

    def settings(self) -> dict[str, Any]:
        return {"device": "cpu" if self.gpu is None else f"cuda:{self.gpu}", "threads": self.threads}

    def compile(self, graph: Path, weights: Weights) -> Path:
        """The file that `load` gets. Making it is not timed, as exporting a graph is not."""
        return graph

    def load(self, graph: Path, weights: Weights) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define load")

    def input_types(self) -> list[str] | None:
        """NumPy's names for the types of the inputs, if the graph knows them. "" leaves one to the manifest."""
        return None

    def predict(self, inputs: Sequence[np.ndarray]) -> list[Any]:
        """The outputs for a batch, finished and on the host."""
        raise NotImplementedError(f"{type(self).__name__} must define predict")
