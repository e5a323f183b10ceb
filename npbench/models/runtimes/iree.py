"""IREE, on a model's ONNX graph, which it compiles ahead of time for this CPU."""

import importlib.util
import json
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from npbench.errors import Unavailable, Unsupported, shortened
from npbench.inference.backends import Backend
from npbench.inference.weights import Weights
from npbench.models.hooks import Failure
from npbench.models.runtimes.packages import require
from npbench.models.weights import cached, checksum

_OLDEST_OPSET = 17  # that IREE's importer knows well; an older graph is upgraded
_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O2",
    "--iree-input-demote-f64-to-f32=false",
)
_MODULE, _TYPES = "model.vmfb", "types.json"
_FUNCTION = re.compile(r"func\.func @.*?\((?P<inputs>%.*?)\) -> (?P<outputs>.*?) attributes")
_ELEMENT = re.compile(r"vtensor<\[[^\]]*\],(f|si|ui|i)(\d+)>")
_KINDS = {"f": "float", "si": "int", "ui": "uint"}


class Iree(Backend):
    package = "iree.runtime"
    reads = "onnxruntime"

    def prepare(self) -> None:
        if self.gpu is not None:
            raise Unavailable("the backend iree runs only on the CPU")
        self.runtime = require(self.package, "iree")
        if importlib.util.find_spec("iree.compiler") is None:  # Only other processes import it.
            require("iree.compiler", "iree")
        self.driver = "local-sync" if self.threads == 1 else "local-task"
        self.runtime.flags.parse_flags(f"--task_topology_group_count={self.threads}")

    def version(self) -> str:
        return version("iree-base-compiler")

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"driver": self.driver, "flags": " ".join(_FLAGS)}

    def compile(self, graph: Path, weights: Weights) -> Path:
        key = (list(map(checksum, weights.parts(graph))), self.version(), _FLAGS)
        return cached(key, lambda folder: _compile(graph, folder)) / _MODULE

    def load(self, graph: Path, weights: Weights) -> None:
        module = self.runtime.load_vm_flatbuffer_file(str(graph), driver=self.driver)
        names = module.vm_module.function_names
        self.function = module[next(name for name in names if f"{name}$async" in names)]
        self.types, self.output_types = json.loads(graph.with_name(_TYPES).read_bytes())

    def input_types(self) -> list[str]:
        return self.types

    def predict(self, inputs: Sequence[np.ndarray]) -> list[Any]:
        found = self.function(*inputs)
        pairs = zip(found if isinstance(found, tuple) else [found], self.output_types, strict=True)
        return [np.array(output.to_host()).view(kind) for output, kind in pairs]  # Its integers have no sign.


def _compile(graph: Path, folder: Path) -> None:
    """In other processes, so that neither the compiler's memory nor its LLVM stays in the one that is measured."""
    source = folder / "model.mlir"
    _tool("import", "import_onnx", str(graph), f"--opset-version={_OLDEST_OPSET}", "-o", str(source))
    with source.open(encoding="utf-8") as lines:
        signature = next(filter(None, map(_FUNCTION.search, lines)), None)
    sides = [signature["inputs"], signature["outputs"]] if signature else []
    elements = [_ELEMENT.findall(side) for side in sides]
    if not sides or [len(one) for one in elements] != [side.count("!torch.") for side in sides]:
        raise Unsupported("IREE takes only graphs whose inputs and outputs are tensors of numbers")
    types = [[_KINDS[kind] + bits if kind in _KINDS else "bool" for kind, bits in side] for side in elements]
    (folder / _TYPES).write_text(json.dumps(types), encoding="utf-8")
    _tool("compile", "scripts.iree_compile", str(source), *_FLAGS, "-o", str(folder / _MODULE))
    source.unlink()


def _tool(verb: str, module: str, *arguments: str) -> None:
    command = [sys.executable, "-m", f"iree.compiler.tools.{module}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        print(done.stderr[:4000])
        lines = done.stderr.strip().splitlines() or [f"it exited with code {done.returncode}"]
        cause = next((line.partition("error: ")[2] for line in lines if "error: " in line), lines[-1])
        raise Failure(f"IREE cannot {verb} the graph: {shortened(cause)}")
