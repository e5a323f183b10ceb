"""NPBench's file conventions for each compiler, and what a truncated cache does to them."""

import os

import pytest
from npbench_checkout import relax

import npbench

pytestmark = pytest.mark.services


@pytest.fixture
def verify(checkout, home, monkeypatch):
    """Every port is right, from an empty cache and from a full one; so are those that `cut` selects once it is cut."""
    monkeypatch.setenv("NPBENCH_CACHE", str(home / "cache"))

    def run(framework, benchmarks=None, variants=None):
        table = npbench.run(
            benchmarks, framework, variants=variants, origin="written", suites=checkout.root, repeat=1
        )
        ports = table.query("framework != 'numpy' and variant != ''")
        assert set(ports.status) == {"ok"}, list(ports.reason)
        return ports

    def verify(framework, cut):
        pytest.importorskip(framework.removesuffix("_cpu"))
        before, ports = checkout.paths(), run(framework)
        assert set(run(framework).cache) == {"warm"}
        for file in (home / "cache").glob(f"{framework.removesuffix('_cpu')}*/**/*"):
            if file.is_file():
                os.truncate(file, file.stat().st_size // 2)
        assert [list(run(framework, *cut).cache) for _ in range(2)] == [["cold"], ["warm"]]
        assert checkout.paths() == before
        return {name: set(cells.variant) for name, cells in ports.groupby("benchmark")}

    return verify


def test_numba(checkout, verify):
    for start, mode in {"n": "nopython=True", "o": "nopython=False, forceobj=True"}.items():
        for end, loop in {"": "range", "p": "range", "pr": "nb.prange"}.items():
            decorator = f"@nb.jit({mode}, parallel={bool(end)}, fastmath=True)"
            checkout.file(f"relax_numba_{start}{end}", relax("import numba as nb", decorator, loop))
    helped = """
        import numba as nb
        import numpy as np

        @nb.jit("int64[:](int64)", nopython=True, cache=True)
        def steps(N):
            return np.arange(N)

        @nb.jit(nopython=True)
        def kernel(top, N):
            return steps(N) * top
    """
    checkout.file("ramp_numba_n", helped)
    names = {
        f"{mode}-mode{end}" for mode in ("nopython", "object") for end in ("", "-parallel", "-parallel-range")
    }
    assert verify("numba", ["ramp"]) == {"relax": names, "ramp": {"nopython-mode"}}


def test_jax(checkout, verify):
    source = """
        import jax
        import jax.numpy as jnp
        from jax import lax

        {}
        def kernel(TSTEPS, alpha, A: jax.Array, x: jax.Array):
            A = lax.fori_loop(0, TSTEPS, lambda t, A: A.at[:].add(alpha * x), A)
            return 2 * x, A[0] + 2 * x, jnp.sum(A), A
    """
    checkout.file("relax_jax", source.format("@jax.jit"))
    checkout.file("relax_jax_lib", source.format(""))
    static = """
        from functools import partial
        import jax

        @partial(jax.jit, static_argnames=["N"])
        def kernel(top, N):
            return jax.numpy.arange(N) * top
    """
    checkout.file("ramp_jax", static)
    assert verify("jax", ["ramp"]) == {"relax": {"default", "lib-implementation"}, "ramp": {"default"}}


def test_dace(checkout, verify):
    imports = "import dace as dc\nM, N = (dc.symbol(s, dtype=dc.int64) for s in ('M', 'N'))"
    arguments = "TSTEPS: dc.int64, alpha: dc.float64, A: dc.float64[M + 1, N], x: dc.float64[N]"
    checkout.file("relax_dace", relax(imports, "@dc.program", arguments=arguments))
    assert verify("dace_cpu", ["relax", "fusion"]) == {"relax": {"fusion", "parallel", "auto_opt"}}


def test_a_dace_program_may_call_others_and_have_symbols_that_its_code_never_sees(checkout):
    pytest.importorskip("dace")
    checkout.describe(
        "pick",
        parameters={"S": {"N": 4, "room": 20}},
        init={"func_name": "initialize", "input_args": ["room"], "output_args": ["pool"]},
        input_args=["N", "pool"],
        array_args=["pool"],
        output_args=[],
    )
    checkout.file(
        "pick", "import numpy as np\ndef initialize(room):\n    return np.random.rand(room - 3) - 0.5"
    )
    checkout.file("pick_numpy", "def kernel(N, pool):\n    return 2 * pool[:N].clip(0), pool[N]")
    source = """
        import numpy as np
        import dace as dc

        N, P, room = (dc.symbol(s, dtype=dc.int64) for s in ("N", "P", "room"))

        @dc.program
        def relu(x: dc.float64[P]):
            return np.maximum(x, 0)

        @dc.program
        def kernel(pool: dc.float64[room]):
            return 2 * relu(pool[:N]), pool[N]
    """
    checkout.file("pick_dace", source)
    table = npbench.run("pick", "dace_cpu", variants="auto_opt", suites=checkout.root, repeat=1)
    assert list(table.status) == ["ok", "ok"], list(table.reason)


def test_pythran(checkout, verify):
    checkout.file(
        "relax_pythran", relax("# pythran export kernel(int64, float64,\n#     float64[:,:], float64[:])")
    )
    assert verify("pythran", ["relax"]) == {"relax": {"default"}}
