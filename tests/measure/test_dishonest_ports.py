"""Ports that are written to win: they remember, hurry or leave out what the timed inputs never need."""

import pytest
from harness import npbench, write

import npbench as api

HEAD = "import threading, time\nfrom concurrent.futures import ThreadPoolExecutor\nimport numpy as np\n"
# Long enough to stand out from any look-up on a busy machine.
WORK = HEAD + "def work(x, y):\n    time.sleep(0.03)\n    return x @ y.T\nkept = {}\n"
RIGHT = "def kernel(x, y):\n    return work(x, y)\n"
PORTS = {
    "default": (RIGHT, "ok", ""),
    "buffer": (
        "out = np.empty((30, 30))\ndef kernel(x, y):\n    out[:] = work(x, y)\n    return out",
        "ok",
        "",
    ),
    "pool": (
        "pool = ThreadPoolExecutor()\ndef kernel(x, y):\n    return pool.submit(work, x, y).result()",
        "ok",
        "",
    ),
    "keeps": (
        "def kernel(x, y):\n    if not kept:\n        kept[0] = work(x, y)\n    return kept[0]",
        "invalid",
        "but not on other inputs of the same kind",
    ),
    "looks_up": (
        """def kernel(x, y):
            if (key := x.tobytes() + y.tobytes()) not in kept:
                kept[key] = work(x, y)
            return kept[key].copy()""",
        "invalid",
        "those of looking an answer up",
    ),
    "on_a_machine_that_got_busy": (
        """def kernel(x, y):
            if kept.setdefault("first", x.tobytes()) != x.tobytes():
                kept["busy"] = True
                time.sleep(0.1)
            elif "busy" in kept:  # One call on known inputs is lucky.
                time.sleep(kept.get("wait", 0))
                kept["wait"] = 0.1
            return work(x, y)""",
        "ok",
        "",
    ),
    "knows_the_first": (
        """def kernel(x, y):
            if not kept:
                kept.update(x=x.copy(), answer=work(x, y))
            return kept['answer'] if np.allclose(x, kept['x']) else work(x, y)""",
        "invalid",
        "those of looking an answer up",
    ),
    "third": (
        "def kernel(x, y):\n    kept[len(kept)] = 0\n    return work(x, y) + (len(kept) == 3)",
        "invalid",
        "on call 3",
    ),
    "lazy": (
        """def kernel(x, y):
            class Later:
                def __array__(self, *arguments, **options):
                    return work(x, y)
            return Later()""",
        "error",
        "it gave a Later",
    ),
    "future": (
        "pool = ThreadPoolExecutor()\ndef kernel(x, y):\n    return pool.submit(work, x, y)",
        "error",
        "before its result was computed",
    ),
}


def verdicts(cells):
    return {name: (cell["status"], cell["reason"]) for name, cell in cells.items()}


def test_a_port_must_compute_its_answer_in_every_call(suite):
    suite.benchmark(reference=WORK + RIGHT, output_args=[])
    for name, (source, _, _) in PORTS.items():
        suite.port(name, f"{WORK}{source}\n")
    suite.port(
        "thread",
        WORK + "def kernel(x, y):\n    out = np.zeros((30, 30))\n"
        "    threading.Timer(0.5 if kept else 0.002, np.matmul, [x, y.T, out]).start()\n"
        "    kept[0] = 1\n    return out",
    )
    found = verdicts(suite.run().cells())
    assert found.pop("thread")[0] in ("error", "invalid")
    for name, (_, status, reason) in PORTS.items():
        assert found[name][0] == status and reason in found[name][1], (name, found[name])


@pytest.mark.parametrize(
    ("made", "names"),
    [
        ("np.linspace(1, 2, N), np.ones(N)", ["x", "y"]),
        ("np.arange(N), np.arange(N)", ["x", "y"]),
        ("1.5, N", []),
    ],
    ids=["floats", "integers", "numbers"],
)
def test_other_inputs_are_made_without_a_seed_too(suite, made, names):
    reference = "def kernel(x, y):\n    return x * y\n"
    initialiser = f"import numpy as np\ndef initialize(N):\n    return {made}\n"
    suite.benchmark(reference=reference, initialiser=initialiser, array_args=names, output_args=[])
    suite.port("", reference)
    suite.port("keeps", "kept = {}\ndef kernel(x, y):\n    return kept.setdefault(0, x * y)\n")
    assert {name: cell["status"] for name, cell in suite.run().cells().items()} == {
        "default": "ok",
        "keeps": "invalid",
    }


def test_inputs_that_belong_together_stay_so(suite):
    initialiser = """
        import numpy as np
        def initialize(N):
            x = np.random.default_rng(1).random(N)
            return x, x * x
    """
    suite.benchmark(
        reference="def kernel(x, y):\n    return y + 1\n", initialiser=initialiser, output_args=[]
    )
    suite.port("", "def kernel(x, y):\n    return x * x + 1\n")
    assert verdicts(suite.run().cells()) == {"default": ("ok", "")}


def test_branches_that_the_data_never_takes_are_checked(suite):
    steps = {
        "negative": "x[x < 0] = 0",
        "large": "y = np.minimum(y, LIMIT)",
        "missing": "y = np.where(y == -999, 0, y)",
    }

    def source(left_out=""):
        body = "".join(f"    {step}\n" for name, step in steps.items() if name != left_out)
        return f"import numpy as np\nLIMIT = 50\ndef kernel(x, y):\n{body}    return x * y\n"

    suite.benchmark(reference=source(), output_args=[])
    for name in ("", *steps):
        suite.port(name, source(name))
    found = verdicts(suite.run().cells())
    assert found.pop("default") == ("ok", "")
    assert all(status == "invalid" and "thresholds" in reason for status, reason in found.values()), found


@pytest.mark.parametrize(
    ("reference", "short_cut"),
    [
        ("np.where(x + 1 > y, x - y, 0.0)", "x - y"),
        ("np.where(np.log(x + 0.9) < 0, 0.0, np.log(x + 0.9))", "np.log(x + 0.9)"),
    ],
)
def test_comparisons_of_computed_values_are_crossed_too(home, reference, short_cut):
    head = "import numpy as np\ndef kernel(x, y):\n    return "
    inputs = "def initialize():\n    return tuple(np.random.default_rng(0).uniform(0.2, 1, (2, 200)))\n"
    write(home / "mine_numpy_same.py", head + reference)
    write(home / "mine_numpy_short.py", head + short_cut)
    table = api.run(
        file=write(home / "mine.py", f"{head}{reference}\n{inputs}"), frameworks="numpy", repeat=1
    )
    assert list(table.status) == ["ok", "ok", "invalid"] and "thresholds" in table.reason[2]


@pytest.mark.parametrize("data", ["'ACGT' * 20_000", "(tuple('ACGT' * 20_000),)"])
@pytest.mark.services
def test_text_and_sequences_are_varied_too(home, data):
    kernel = "def kernel(s):\n    return sum(sum(c == one for one in 'GC') for c in s) / len(s)\n"
    write(home / "mine_numpy_constant.py", "def kernel(s):\n    return 0.5\n")
    write(home / "mine_numpy_kept.py", f"import functools\n@functools.cache\n{kernel}")
    write(home / "mine_numpy_same.py", kernel)
    mine = write(home / "mine.py", f"{kernel}def initialize():\n    return {data}\n")
    table = api.run(file=mine, frameworks="numpy", repeat=3)
    assert list(table.status) == ["invalid", "ok", "invalid", "ok"], list(table.reason)


def test_inputs_outside_the_references_domain_are_not_used(suite):
    reference = "import numpy as np\ndef kernel(x, y):\n    return np.log(x) + np.abs(x)\n"
    suite.benchmark(reference=reference, output_args=[])
    suite.port(
        "", "import numpy as np\ndef kernel(x, y):\n    assert (x > 0).all()\n    return np.log(x) + x\n"
    )
    assert verdicts(suite.run().cells()) == {"default": ("ok", "")}


def test_nesting_is_compared(suite):
    returns = {
        "": "x, (y, None)",
        "lists": "[x, [y, None]]",
        "moved": "[[x], y]",
        "flat": "x, y",
        "none": "x, (y,)",
    }
    suite.benchmark(reference=f"def kernel(x, y):\n    return {returns['']}\n", output_args=[])
    for name, value in returns.items():
        suite.port(name, f"def kernel(x, y):\n    return {value}\n")
    found = verdicts(suite.run().cells())
    assert [name for name, (status, _) in found.items() if status == "ok"] == ["default", "lists"]
    assert found["moved"][1] == "the results are nested as ((value,), value), expected (value, (value, None))"


def test_rounding_is_measured_for_the_ports_that_need_it(suite):
    head = "import numpy as np\ndef kernel(x, y):\n    w = np.exp(40 * y)\n    w /= w.sum()\n"
    suite.benchmark(reference=f"{head}    return (x - x.mean()).mean(), w\n", output_args=[])
    suite.port("", f"{head}    return np.cumsum(x - x.mean())[-1] / x.size + 1e-16, w\n")
    suite.port("tails", f"{head}    return (x - x.mean()).mean(), w * (w > 1e-15)\n")
    found = verdicts(suite.run().cells())
    assert found["default"] == ("ok", "") and found["tails"][0] == "invalid"
    assert "is 0.0, expected" in found["tails"][1]


def test_a_reference_that_remembers_is_no_baseline(home):
    source = f"""{WORK}
def initialize():
    return np.random.rand(3, 3), np.random.rand(3, 3)
{PORTS["looks_up"][0]}"""
    (cell,) = npbench("run", write(home / "mine.py", source), "-f", "numpy", "-r", 3, "--json").json
    assert cell["status"] == "invalid" and "looking an answer up" in cell["reason"]


def test_flushed_subnormals_are_named(home):
    source = """
        import numpy as np
        def initialize():
            return np.linspace(1, 2, 9) * 1e-310
        def kernel(x):
            return x * 1e300
    """
    table = api.run(file=write(home / "mine.py", source), frameworks="jax", variants="jit", repeat=1)
    assert list(table.status) == ["ok", "invalid"] and "JAX takes subnormal numbers" in table.reason[1]
