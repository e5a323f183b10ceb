"""Getting a built-in backend's package."""

from types import ModuleType

from npbench.frameworks import packages


def require(module: str, extra: str = "infer") -> ModuleType:
    return packages.require(module, f"pip install '.[{extra}]' in the clone")
