"""What a backend is told about the graph that it loads."""

import os
from dataclasses import dataclass, field
from pathlib import Path

SAVED_MODEL = "saved_model.pb"  # In its folder, it stands for a TensorFlow SavedModel.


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
    # Names in the graph. They are not in the `repr`, from which the digests of stored models were made.
    inputs: tuple[str, ...] = field(default=(), repr=False)
    outputs: tuple[str, ...] = field(default=(), repr=False)

    def address(self, path: str) -> str:
        """Of one of its files, or of the archive that holds them."""
        if self.is_archive:
            return self.base_url
        return f"{self.base_url.rstrip('/')}/{path}" if self.base_url and "://" not in path else path

    def addresses(self) -> list[str]:
        return list(
            dict.fromkeys(self.address(path) for path in (self.graph_path, self.weights_path) if path)
        )

    def beside(self, graph: Path) -> Path:
        """The file of `weights_path`."""
        return graph.parent / Path(self.weights_path).name

    def parts(self, graph: Path) -> list[Path]:
        """The graph's file, and those beside it that hold its weights."""
        paths = [graph, self.beside(graph), graph.parent / f"{graph.name}.data"]
        for name in ("variables", "assets") if graph.name == SAVED_MODEL else ():
            paths += sorted((graph.parent / name).rglob("*"))
        return list(filter(os.path.isfile, dict.fromkeys(paths)))


def graph_file(path: Path) -> Path:
    """A manifest may name a SavedModel by its folder."""
    return path / SAVED_MODEL if os.path.isdir(path) else path
