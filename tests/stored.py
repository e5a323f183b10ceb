"""Databases of made-up timings, written through the real Store.

with Stored("npbench.db") as db:
    db.run(label="before").cell("numpy", 0.010, 0.011).cell("numba", 0.002, 0.002, variant="prange")
    db.run(git_commit="abc123").cell("numba", "invalid")
"""

import csv
import dataclasses
import itertools
import random
import uuid
from pathlib import Path

from npbench.records import Cell, Outcome, Trial
from npbench.results.store import rows
from npbench.results.store.database import Store

HARDWARE = {
    "cpu": "Some CPU",
    "architecture": "x86_64",
    "cores": 2,
    "memory_gib": 8,
    "gpus": [],
    "os": "Linux",
}
ENVIRONMENT = {"npbench": "0.1.0", "host": "host", "python": "3.11.7", "packages": {}, "blas": []}
PLAN = {
    "request": {},
    "protocol": {"trials": 3, "min_samples": 5, "min_seconds": 0.2, "max_seconds": 10.0},
    "limits": {"call_s": 200.0, "load_s": 600.0, "memory_bytes": None},
    "validate": True,
    "latency": False,
    "cold": False,
    "cores": [],
    "seed": 1,
}
BLANK = Cell(
    "", "", "gemm", "lab", "d1", "", "", "", "", "S", "", {"N": 100}, 2, "", "", "1.0", "default", "written"
)
# By framework: its name, version, MiB and seconds to compile, and its variants with their origins.
FRAMEWORKS = {
    "numba": ("Numba", "0.68.1", 150, 1.5, "default:written prange:written serial:derived parallel:derived"),
    "jax": ("JAX", "0.10.2", 260, 0.4, "default:written jit:derived"),
    "dace_cpu": ("DaCe", "2.0.0b2", 210, 9.0, "cpu:written auto_opt:derived"),
    "torch": ("PyTorch", "2.13.0+cpu", 320, 0.05, "default:written eager:derived"),
    "onnxruntime": ("ONNX Runtime", "1.32.0", 70, 0.1, "graph:derived"),
    "pythran": ("Pythran", "0.18.1", 45, 12.0, "default:derived"),
}
ROOFS = {
    "peak": {"float64": 100e9, "float32": 200e9},
    "levels": [
        {"name": "L1", "bytes": 100_000, "read": 400e9, "total": 400e9},
        {"name": "L2", "bytes": 10_000_000, "read": 100e9, "total": 150e9},
        {"name": "memory", "bytes": 0, "read": 10e9, "total": 15e9},
    ],
    "busy": False,
}
_OUTCOME = {field.name for field in dataclasses.fields(Outcome)}


def limited(least_s, flops=10**8, moved=10**9, busy=False):
    """The metrics of a trial whose case is counted."""
    limit = {"least_s": least_s, "bound": "memory", "roofs": ROOFS | {"busy": busy}}
    return {"roofline": {"flops": flops, "bytes": moved, **limit}}


class Stored:
    """Runs follow each other by an hour, from 1 January 2026. Everything is saved when the block ends."""

    def __init__(self, path="npbench.db", samples=5, start=1_767_225_600.0):
        self.path, self.samples, self.now = path, samples, start
        self.batches, self.runs, self.numbers = [], [], itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with Store(self.path, write=True) as store:
            store.save(rows.joined(*self.batches))

    def run(self, machine="m", hardware=(), environment=(), **columns):
        """Start a run, whose id is then `runs[-1]`. `columns` are those of the table `runs`."""
        self.now += 3600
        row = {"id": uuid.uuid4().hex[:12], "started": self.now, "label": None, "git_commit": None}
        row |= {"machine": machine, "numpy": "2.4.6", "plan": PLAN} | columns
        row["hardware"] = {"name": machine, **HARDWARE, **dict(hardware)}
        row["environment"] = {"frameworks": {}, **ENVIRONMENT, **dict(environment)}
        self.runs.append(row["id"])
        self.batches.append(rows.only(runs=[{name: rows.column(value) for name, value in row.items()}]))
        return self

    def cell(self, framework, *trials, sources=(), **fields):
        """A cell of the last run. A trial is its median in seconds, or the status of its failure.

        `fields` are those of `Cell` and `Outcome`; `sources` has texts by the cell's `digest` and `source`.
        """
        measured = {name: fields.pop(name) for name in _OUTCOME & fields.keys()}
        names = {"full_name": framework, "short_name": fields.get("benchmark", BLANK.benchmark)}
        place = {"id": f"{self.runs[-1]}-{next(self.numbers)}", "run": self.runs[-1]}
        cell = dataclasses.replace(BLANK, framework=framework, **place, **names | fields)
        for number, result in enumerate(trials):
            outcome = dataclasses.replace(self._outcome(result), **measured)
            batch = rows.of_trial(Trial(cell, number, outcome, dict(sources)))
            self.now += 0.01
            batch["trials"][0]["finished"] = self.now
            self.batches.append(batch)
        return self

    def suite(self, trials=3, noise=0.03, seed=0, count=54, scale=1.0, **fields):
        """`count` built-in benchmarks on every framework, with a few failures. `seed` changes only the noise."""
        truth, luck = random.Random(0), random.Random(seed)

        def timed(seconds):
            return [seconds * scale * luck.lognormvariate(0, noise) for _ in range(trials)]

        with (Path(__file__).parent.parent / "scripts" / "npbench-speedups.csv").open() as file:
            recorded = list(csv.DictReader(file))[:count]
        for row in recorded:
            base, lines = float(row["numpy_ms"]) / 1e3, truth.randint(4, 60)
            case = {"benchmark": row["benchmark"], "suite": "builtin", "digest": row["benchmark"]} | fields
            self.cell("numpy", *timed(base), full_name="NumPy", version="2.4.6", lines=lines, **case)
            for name, (full_name, version, mib, compile_s, variants) in FRAMEWORKS.items():
                gain = float(row.get(f"{name}_speedup") or truth.lognormvariate(0.3, 1.2))
                for variant, origin in (text.split(":") for text in variants.split()):
                    port = {"full_name": full_name, "version": version, "variant": variant, "origin": origin}
                    port |= {"lines": lines, "lines_changed": 0}
                    if origin == "written":
                        port |= {"lines": lines + 3, "lines_changed": truth.randint(2, lines + 3)}
                    if truth.random() < 0.012:
                        failure = "unsupported" if origin == "derived" else "invalid"
                        self.cell(name, failure, **port, **case)
                        continue
                    seconds = base / gain * truth.lognormvariate(0.5 * (origin == "derived"), 0.4)
                    port["load_s"] = compile_s * truth.lognormvariate(0, 0.5)
                    port["peak_memory"] = int(mib * 2**20 * truth.uniform(1, 1.3))
                    self.cell(name, *timed(seconds), cache="cold", **port, **case)
        return self

    def _outcome(self, result):
        if isinstance(result, str):
            return Outcome(result, "why")
        middle = (self.samples - 1) / 2
        samples = [
            round(result * 1e9 * (1 + 0.04 * (n - middle) / self.samples)) for n in range(self.samples)
        ]
        return Outcome("ok", "", samples, 0.01, 1.5 * result, "none", {"device": "cpu"}, 40 * 2**20)
