"""The backends for models: the built-in ones, and what suites' `model_info/backends/` add or pin."""

import os
from dataclasses import replace
from pathlib import Path

from npbench.errors import UsageError
from npbench.records import FrameworkSpec
from npbench.suites import descriptors, environments, requirements
from npbench.suites.catalog import Catalog
from npbench.suites.suite import Suite

BUILT_IN = {
    "onnxruntime": "ONNX Runtime",
    "pytorch": "PyTorch",
    "tensorflow": "TensorFlow",
    "mxnet": "MXNet",
    "iree": "IREE",
}
_CLASSES = "npbench.models.runtimes"
_LOADGEN = "mlcommons-loadgen>=6,<7"
_ENVIRONMENT = ("requires", "python", "image")


class Backends:
    """A backend belongs to the last suite that has its class, `NAME.py`, or its descriptor, `NAME.json`."""

    def __init__(self, catalog: Catalog) -> None:
        self.homes: dict[str, Suite] = dict.fromkeys(BUILT_IN, catalog.built_in)
        #: The files of the classes that suites add.
        self.added: dict[str, Path] = {}
        for suite in catalog.suites:
            folder = suite.root / "model_info" / "backends"
            # Adding a suite must not move a built-in backend into its environment.
            for path in () if suite.shared else folder.glob("[!._]*.json"):
                if path.stem in BUILT_IN and path.stem not in self.added:
                    self.homes[path.stem] = suite
            for path in sorted(folder.glob("[!._]*.py")):
                self.homes[path.stem.lower()], self.added[path.stem.lower()] = suite, path

    def spec(self, name: str, gpu: int | None = None) -> FrameworkSpec:
        """On a GPU it has a name of its own, as frameworks do."""
        return resolved(self.unresolved(name, gpu))

    def unresolved(self, name: str, gpu: int | None = None) -> FrameworkSpec:
        """As its descriptor has it, whatever `doctor --install` has made."""
        suite = self.homes[name]
        location = self.added[name].relative_to(suite.root) if name in self.added else _CLASSES
        info = {
            "class": f"{location}:Backend",
            "backend": name,
            "gpu": gpu,
            "arch": "cpu" if gpu is None else "gpu",
            "full_name": BUILT_IN.get(name, name) + ("" if gpu is None else " GPU"),
        }
        return described(
            FrameworkSpec(name if gpu is None else f"{name}_gpu", suite.name, str(suite.root), info)
        )

    def is_apart(self, name: str) -> bool:
        """Whether its descriptor may give it an environment other than npbench's."""
        return any(key in self.unresolved(name).info for key in _ENVIRONMENT)


def described(spec: FrameworkSpec) -> FrameworkSpec:
    """With the keys of its descriptor, if it has one. Its workers need LoadGen besides what that `requires`."""
    if not os.path.exists(spec.descriptor):
        return spec
    values = descriptors.read(Path(spec.descriptor), "backend")
    try:
        needs = requirements.parse(values)
    except ValueError as error:
        raise UsageError(f"{spec.descriptor}: {error}") from None
    if values.keys() & {"requires", "python"}:
        listed = [" | ".join(map(str, choices)) for choices in needs.packages]
        values["requires"] = [*listed, _LOADGEN, *(requirements.SYSTEM + need for need in needs.system)]
    ours = {key: value for key, value in spec.info.items() if key not in (*_ENVIRONMENT, "env")}
    return replace(spec, info=values | ours)


def resolved(spec: FrameworkSpec) -> FrameworkSpec:
    """In the environment that `doctor --install` has made for it, if there is one."""
    if not spec.info.keys() & set(_ENVIRONMENT):
        return spec
    return replace(spec, info=environments.resolved(spec.info["backend"], spec.info))
