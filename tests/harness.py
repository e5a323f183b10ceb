"""Driving the real command line, and writing small suites for it."""

import json
import signal
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-P", "-m", "npbench"]

INITIALISER = """
    import numpy as np

    def initialize(N):
        rng = np.random.default_rng(1)
        return rng.uniform(1, 2, (N, N + 1)), rng.uniform(1, 2, (N, N + 1))
"""
REFERENCE = """
    def kernel(x, y):
        y += 2 * x
"""


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out.strip(), self.err
        return json.loads(self.out)

    def cells(self, framework=None):
        """The cells of `--json` by variant, for one framework or for all but the baseline's."""
        return {
            cell["variant"]: cell
            for cell in self.json
            if (cell["framework"] == framework if framework else cell["framework"] != "numpy")
        }

    def refusal(self):
        """The one line of a usage error."""
        assert self.code == 2, self.out + self.err
        assert len(self.err.strip().splitlines()) == 1, self.err
        return self.err.strip()


def call(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, **{"timeout": 900} | options
    )
    return Finished(done.returncode, done.stdout, done.stderr)


def npbench(*arguments, **options):
    return call(*COMMAND, *arguments, **options)


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell starts its background jobs with Ctrl-C ignored, and their children inherit that.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


class Suite:
    """A suite folder. `axpy` adds twice x to y; `toy` is a framework that runs plain Python ports."""

    def __init__(self, root, kernels="benchmarks"):
        self.root = root
        self.kernels = root / kernels

    def benchmark(self, name="axpy", reference=REFERENCE, initialiser=INITIALISER, **keys):
        descriptor = {
            "name": name,
            "short_name": name,
            "relative_path": name,
            "module_name": name,
            "func_name": "kernel",
            "parameters": {"tiny": {"N": 3}, "S": {"N": 30}},
            "init": {"func_name": "initialize", "input_args": ["N"], "output_args": ["x", "y"]},
            "input_args": ["x", "y"],
            "array_args": ["x", "y"],
            "output_args": ["y"],
        }
        write(self.kernels / name / f"{name}.py", initialiser)
        write(self.kernels / name / f"{name}_numpy.py", reference)
        text = json.dumps({"benchmark": descriptor | keys}, indent=2)
        return write(self.root / "bench_info" / f"{name}.json", text)

    def framework(self, name="toy", **keys):
        descriptor = dict.fromkeys(("simple_name", "full_name", "prefix", "postfix"), name)
        descriptor |= {"class": "Framework", "arch": "cpu"}
        return write(
            self.root / "framework_info" / f"{name}.json", json.dumps({"framework": descriptor | keys})
        )

    def port(self, variant="", source=REFERENCE, benchmark="axpy", postfix="toy"):
        stem = "_".join(filter(None, (benchmark, postfix, variant)))
        return write(self.kernels / benchmark / f"{stem}.py", source)

    def arguments(self, *more, framework="toy"):
        return ["run", "--suite", self.root, "-f", framework, "--protocol", "smoke", "--json", *more]

    def run(self, *more, framework="toy", **options):
        return npbench(*self.arguments(*more, framework=framework), **options)
