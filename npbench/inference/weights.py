"""What a backend is told about the graph that it loads."""

import os
from dataclasses import dataclass
from pathlib import Path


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
