"""DaCe 1 on the plain written DaCe ports. The built-in class uses parts of DaCe 2 that it lacks."""

from pathlib import Path
from typing import Any

from npbench import Benchmark, Framework
from npbench.frameworks.base import Kernel
from npbench.records import Variant


class Dace1Framework(Framework):
    distribution = "dace"

    def impl_files(self, bench: Benchmark) -> list[tuple[Path, str]]:
        # The `cpu` variants put loops inside maps, from which DaCe 1 builds code that gives wrong answers.
        return [(path, name) for path, name in super().impl_files(bench) if name == "default"]

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        import dace
        from dace.frontend.python.parser import infer_symbols_from_datadescriptor
        from dace.transformation.auto.auto_optimize import set_fast_implementations

        names = bench.info["input_args"]
        program: Any = bench.function(Path(str(variant.path)))
        sdfg = program.to_sdfg(simplify=True)
        set_fast_implementations(sdfg, dace.DeviceType.CPU)
        # Here, and not on every call as `dace.program` would, inside the clock.
        arrays = {name: dace.data.create_datadescriptor(data[name]) for name in bench.info["array_args"]}
        sizes = infer_symbols_from_datadescriptor(sdfg, arrays)
        compiled = sdfg.compile()
        return lambda *values: compiled(**sizes | dict(zip(names, values, strict=True)))
