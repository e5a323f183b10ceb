"""A small suite in NPBench's layout and habits: presets from S up, no `__init__.py` among the kernels."""

import json

from harness import Suite, write

BUILT_IN = {
    "numpy": ("np", "numpy", "Framework", "cpu"),
    "numba": ("nb", "numba", "NumbaFramework", "cpu"),
    "jax": ("jax", "jax", "JaxFramework", "cpu"),
    "dace_cpu": ("dc", "dace", "DaceFramework", "cpu"),
    "dace_gpu": ("dc", "dace", "DaceFramework", "gpu"),
    "pythran": ("pt", "pythran", "PythranFramework", "cpu"),
    "cupy": ("cp", "cupy", "CupyFramework", "gpu"),
}
INITIALISER = """
    import numpy as np

    def initialize(M, N, datatype=np.float64):
        A = np.fromfunction(lambda i, j: (i * j + 1) % 7 / 7, (M + 1, N), dtype=datatype)
        return datatype(1.5), A, np.random.rand(N)
"""
# It writes A, which it declares, and x, which it does not; and it returns an array and a number.
BODY = """
        for t in range(TSTEPS):
            for i in {loop}(A.shape[0]):
                A[i, :] += alpha * x
        x *= 2.0
        return A[0] + x, np.sum(A)
"""


def relax(imports="", decorator="", loop="range", arguments="TSTEPS, alpha, A, x"):
    head = ["import numpy as np", imports, decorator, f"def kernel({arguments}):"]
    return "".join(f"    {line}\n" for part in head for line in part.splitlines()) + BODY.format(loop=loop)


class Checkout(Suite):
    """`relax` has an initialiser, and `ramp` has none."""

    def __init__(self, root):
        super().__init__(root, "npbench/benchmarks")
        for package in ("npbench", "npbench/infrastructure"):
            write(root / package / "__init__.py", "raise SystemExit('must never run')")
        for name in ("framework", "numba_framework", "utilities"):
            self.infrastructure(name, "raise SystemExit('must never run')\nclass NumbaFramework: ...")
        for name, values in BUILT_IN.items():
            self.framework(name, **dict(zip(("prefix", "postfix", "class", "arch"), values, strict=True)))
        self.describe(
            "relax",
            parameters={"S": {"TSTEPS": 2, "M": 5, "N": 4}, "paper": {"TSTEPS": 3, "M": 50, "N": 40}},
            init={"func_name": "initialize", "input_args": ["M", "N"], "output_args": ["alpha", "A", "x"]},
            input_args=["TSTEPS", "alpha", "A", "x"],
            array_args=["A", "x"],
            output_args=["A"],
        )
        self.file("relax", INITIALISER)
        self.file("relax_numpy", relax())
        arguments = {"input_args": ["top", "N"], "array_args": [], "output_args": []}
        self.describe("ramp", parameters={"S": {"top": 2.0, "N": 6}}, **arguments)
        self.file("ramp_numpy", "import numpy as np\ndef kernel(top, N):\n    return np.arange(N) * top")

    def describe(self, name, **keys):
        descriptor = {"name": name.title(), "short_name": name[:3], "relative_path": f"group/{name}"}
        descriptor |= {"module_name": name, "func_name": "kernel", "kind": "microbench"}
        write(self.root / "bench_info" / f"{name}.json", json.dumps({"benchmark": descriptor | keys}))

    def file(self, stem, source):
        write(self.kernels / "group" / stem.partition("_")[0] / f"{stem}.py", source)

    def infrastructure(self, stem, source):
        write(self.root / "npbench" / "infrastructure" / f"{stem}.py", source)

    def paths(self):
        return sorted(self.root.rglob("*"))
