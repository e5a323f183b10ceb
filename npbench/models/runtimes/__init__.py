"""The built-in backends, and loading one that a suite adds."""

from pathlib import Path

from npbench import cache
from npbench.errors import Unavailable, UsageError
from npbench.inference.backends import Backend
from npbench.models.runtimes.iree import Iree
from npbench.models.runtimes.mxnet import MxNet
from npbench.models.runtimes.onnxruntime import OnnxRuntime
from npbench.models.runtimes.pytorch import PyTorch
from npbench.models.runtimes.tensorflow import TensorFlow
from npbench.suites.importing import import_file

BUILT_IN: dict[str, type[Backend]] = {
    "onnxruntime": OnnxRuntime,
    "pytorch": PyTorch,
    "tensorflow": TensorFlow,
    "mxnet": MxNet,
    "iree": Iree,
}


def from_file(path: Path) -> type[Backend]:
    try:
        module = import_file(f"npbench_backend_{cache.digest(str(path))}", path)
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"{path} needs the module {error.name}; install the package that provides it"
        ) from error
    own = [value for value in vars(module).values() if getattr(value, "__module__", "") == module.__name__]
    found = [value for value in own if isinstance(value, type) and issubclass(value, Backend)]
    if len(found) != 1:
        raise UsageError(
            f"{path}: must define one subclass of {Backend.__module__}.Backend, not {len(found)}"
        )
    return found[0]
