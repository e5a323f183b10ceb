"""A model as its manifests describe it. The parent reads them; a worker gets this, as JSON values."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

DATASET_HOOKS = ("init", "load", "unload", "score")
MODEL_HOOKS = ("preprocess", "postprocess", "build")
_BACKEND_ALIASES = {"torch": "pytorch", "onnx": "onnxruntime", "ort": "onnxruntime"}


@dataclass(frozen=True)
class Hook:
    source: str
    file: str
    line: int  # of the file, at which the source begins


@dataclass(frozen=True)
class Weights:
    """Where one backend's graph comes from: a manifest's `model` section, or an entry of its `backends`."""

    graph_path: str
    graph_checksum: str = ""
    weights_path: str = ""
    weights_checksum: str = ""
    base_url: str = ""
    is_archive: bool = False
    transformers: str = ""  # the class that loads it, if the graph is a Hugging Face config.json
    quantize: str = ""
    version: str = ""  # of the backend, as pinned

    def address(self, path: str) -> str:
        """Of one of its files, or of the archive that holds them."""
        if self.is_archive:
            return self.base_url
        return f"{self.base_url.rstrip('/')}/{path}" if self.base_url and "://" not in path else path

    def addresses(self) -> list[str]:
        return list(
            dict.fromkeys(self.address(path) for path in (self.graph_path, self.weights_path) if path)
        )

    def parts(self, graph: Path) -> list[Path]:
        """The graph's file, and those beside it that hold its weights."""
        names = (graph.name, Path(self.weights_path).name, f"{graph.name}.data")
        return [graph.parent / name for name in dict.fromkeys(names) if os.path.isfile(graph.parent / name)]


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

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return replace(
            cls(**values),
            backends={name: Weights(**weights) for name, weights in values["backends"].items()},
            hooks={name: Hook(**hook) for name, hook in values["hooks"].items()},
        )


def backend_name(text: str) -> str:
    """Manifests spell these in many ways."""
    name = text.lower().replace(" ", "")
    return _BACKEND_ALIASES.get(name, name)


def local_path(address: str, folder: Path) -> Path | None:
    """The file that an address names, unless it is to be downloaded."""
    return None if "://" in address else folder / os.path.expanduser(address)
