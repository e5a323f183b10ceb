"""`npbench.measure` and `%npbench` in a real Jupyter kernel."""

import pytest

CELLS = """
%load_ext npbench
import dataclasses, os
import numpy as np
import npbench
from scipy.special import erf
---
@dataclasses.dataclass
class Filter:
    weights: np.ndarray

    def __call__(self, x, shape, *, gain=1.0):
        self.weights *= 0.5
        return gain * shape(erf(x) * self.weights)

x = np.linspace(0.1, 1, 9)
model = Filter(np.linspace(1, 2, 9))
---
%time y = 1
def refused(x):
    return x * len(os.getcwd())
"""
FLAGS = "-f torch --variant eager --protocol smoke"


@pytest.fixture
def run(home):
    """Runs a cell, and gives all that it shows."""
    manager, client = pytest.importorskip("jupyter_client.manager").start_new_kernel(cwd=str(home))

    def shown(code):
        texts = []

        def keep(message):
            content = message["content"]
            texts.append(
                content.get("text")
                or content.get("data", {}).get("text/plain")
                or content.get("evalue")
                or ""
            )

        client.execute_interactive(code, output_hook=keep, timeout=600)
        return "".join(texts)

    for cell in CELLS.split("---"):
        shown(cell)
    yield shown
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_the_magic_and_measure_take_what_a_notebook_defines(run):
    shown = run(f"%npbench {FLAGS} model(x, lambda v: v + y, gain=2.0)")
    assert shown.count(" ok ") == 2 and "winner: " in shown, shown
    assert run("print(model.weights[-1])").strip() == "2.0"

    assert "(in `return x * len(os.getcwd())`)" in run(f"%npbench {FLAGS} refused(x)")
    assert "takes a call, such as" in run("%npbench model")

    measure = "npbench.measure(model, x, np.tanh, frameworks='numpy', protocol='smoke').digest[0]"
    first = run(measure)
    run(CELLS.split("---")[1] + "# run again")
    assert run(measure) == first and len(first) == len("'0123456789ab'"), first
    run("x[0] = 7")
    assert run(measure) != first
