"""An array module whose habits are on record, so that its ports are derived without it."""

from collections.abc import Mapping
from typing import Any

from npbench.frameworks.base import Framework
from npbench.suites.benchmark import Benchmark


class KnownModuleFramework(Framework):
    derived_variants = ("default",)
    asynchronous = True
    #: Its name, which is a key of `habits.KNOWN`.
    module: str
    #: What a user must set before importing a port.
    variables: Mapping[str, str] = {}
    #: What makes a NumPy array of one of its own; `{xp}` is the module.
    reader = "{xp}.asnumpy"

    def __init__(self, fname: str) -> None:
        super().__init__(fname)
        self.info.setdefault("array_module", self.module)

    @property
    def runtime(self) -> Any:
        """Configures and imports the library. Raises `Unavailable`."""
        raise NotImplementedError

    def prepare(self) -> None:
        _ = self.runtime
        super().prepare()

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.frameworks.array_module import port_text  # Late: the parent lists a class's ports.

        info = self.info | {"env": {**self.variables, **self.info.get("env", {})}}
        return port_text(info, None, bench, data, self.reader)
