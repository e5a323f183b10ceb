"""A model as its manifests describe it. The parent reads them; a worker gets this, as JSON values."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from npbench.inference.weights import Weights

DATASET_HOOKS = ("init", "load", "unload", "score")
MODEL_HOOKS = ("preprocess", "postprocess", "build")
_BACKEND_ALIASES = {"torch": "pytorch", "onnx": "onnxruntime", "ort": "onnxruntime", "tf": "tensorflow"}


@dataclass(frozen=True)
class Hook:
    source: str
    file: str
    line: int  # of the file, at which the source begins


@dataclass(frozen=True)
class Manifest:
    description: str
    backends: dict[str, Weights]
    hooks: dict[str, Hook]
    input_types: list[str] = field(default_factory=list)
    max_batchsize: int = 1
    files: list[str] = field(default_factory=list)  # that its hooks read or import
    dataset: str = ""
    data_dir: str = ""  # in place of DATA_DIR
    output_types: list[str] = field(default_factory=list)
    builds: dict[str, Hook] = field(default_factory=dict)  # the `build` hooks of single backends
    default_backends: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return replace(
            cls(**values),
            backends={name: Weights(**weights) for name, weights in values["backends"].items()},
            hooks={name: Hook(**hook) for name, hook in values["hooks"].items()},
            builds={name: Hook(**hook) for name, hook in values["builds"].items()},
        )


def backend_name(text: str) -> str:
    """Manifests spell these in many ways."""
    name = text.lower().replace(" ", "")
    return _BACKEND_ALIASES.get(name, name)


def local_path(address: str, folder: Path) -> Path | None:
    """The file that an address names, unless it is to be downloaded."""
    return None if "://" in address else folder / os.path.expanduser(address)
