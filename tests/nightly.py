"""A team's database after a week: the kind that a report has to get right."""

import random

from stored import Stored

MACHINE = "x86_64-5c1e09ab"
# By benchmark: NumPy's seconds, and the speedups of Numba and JAX.
NIGHTLY = {
    "gemm": (0.0326, 1.04, 0.99),
    "jacobi_2d": (0.12, 6.1, 4.2),
    "nbody": (0.048, 5.2, 3.1),
    "softmax": (0.021, 4.5, 2.9),
}
PARTIAL = {"dace_cpu": ("DaCe", 1.3), "onnxruntime": ("ONNX Runtime", 0.8), "torch": ("PyTorch", 1.2)}
SWEEP = {4: 0.2, 16: 0.5, 32: 0.8, 400: 3.0, 1600: 7.0, 6400: 9.0}  # Numba's speedup on jacobi_2d, by N


def case(benchmark, **fields):
    return {"benchmark": benchmark, "suite": "builtin", "digest": benchmark} | fields


def week(path, trials=3):
    """Six nights of four benchmarks, one run of three other frameworks on gemm, a sweep and a model.

    Only the first night compiles, and NumPy's softmax is half as fast from the fourth on.
    """
    luck = random.Random(0)

    def timed(seconds):
        spread = luck.uniform(0.002, 0.02)
        return [seconds * (1 + spread) ** (trial - (trials - 1) / 2) for trial in range(trials)]

    with Stored(path) as db:
        for night in range(1, 7):
            db.run(MACHINE, label=f"night-{night}")
            load = {"cache": "cold", "load_s": 3.67} if night == 1 else {"cache": "warm", "load_s": 0.365}
            for name, (seconds, numba, jax) in NIGHTLY.items():
                base = seconds * (2 if name == "softmax" and night > 3 else 1)
                after = seconds * (2 if name == "softmax" else 1)
                db.cell("numpy", *timed(base), full_name="NumPy", **case(name))
                db.cell("numba", *timed(after / numba), full_name="Numba", **case(name, **load))
                db.cell("jax", *timed(after / jax), full_name="JAX", **case(name, **load))
        db.run(MACHINE).cell("numpy", *timed(0.0339), full_name="NumPy", **case("gemm"))
        for name, (full_name, speedup) in PARTIAL.items():
            db.cell(name, *timed(0.0339 / speedup), full_name=full_name, **case("gemm"))
        db.run(MACHINE)
        for size, speedup in SWEEP.items():
            sized = case("jacobi_2d", parameters={"N": size}, overrides=f"N={size}")
            db.cell("numpy", *timed(1.2e-3 * size), full_name="NumPy", **sized)
            db.cell("numba", *timed(1.2e-3 * size / speedup), full_name="Numba", **sized)
        db.run(MACHINE)
        for name, full_name in (("onnxruntime", "ONNX Runtime"), ("pytorch", "PyTorch")):
            db.cell(
                name,
                30.5e-6,
                full_name=full_name,
                samples_ns=[30_500 + luck.randint(-900, 900) for _ in range(9_761)],
                latency={"percentiles_s": {"p50": 32.1e-6, "p99": 61e-6, "max": 2e-3}, "pauses": []},
                metrics={"throughput": 20_497.0, "queries": 204_970, "verdict": "VALID"},
                **case(
                    "digits", mode="infer", preset="SingleStream", parameters={"scenario": "SingleStream"}
                ),
            )
