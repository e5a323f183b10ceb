"""Real libraries in NumPy's place: each gives NumPy's answer or refuses."""

import copy
import re
import runpy
import shlex
import sys
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
from harness import ROOT, npbench, write

from npbench.errors import Unavailable, Unsupported
from npbench.frameworks import derived_files
from npbench.frameworks.array_module import ArrayModule, port_text

WEIGHTS = np.arange(6.0)


@pytest.fixture
def jax_numpy():
    with pytest.importorskip("jax").enable_x64(True):
        yield ArrayModule("jax.numpy")


@pytest.fixture
def torch_numpy():
    pytest.importorskip("torch")
    return ArrayModule("torch._numpy")


def sample():
    return np.array([3.0, 1.0, 4.0, 1.5, 9.0, 2.0])


def outputs(module, kernel, *arguments):
    """The results and arguments after a call: the port's, then NumPy's."""
    after = copy.deepcopy(arguments)
    want = kernel(*after)
    data = {f"a{k}": value for k, value in enumerate(arguments)}
    arrays = [k for k, value in enumerate(arguments) if isinstance(value, np.ndarray)]
    changed = [f"a{k}" for k in arrays if not np.array_equal(arguments[k], after[k])]
    info = {"func_name": "kernel", "input_args": list(data), "output_args": changed}
    bench = SimpleNamespace(reference=lambda: kernel, info=info)
    path = derived_files.place(port_text({"array_module": module.name}, module, bench, data))
    defined = runpy.run_path(str(path))
    port = module.watched(defined["kernel"], path, bench, data)
    copies = [module.copy(value) if k in arrays else value for k, value in enumerate(arguments)]
    got = port(*copies)
    assert want is None or isinstance(got, module.array_type)
    hosts = copy.deepcopy(arguments)
    dropped_in = defined["drop_in"](*hosts)
    assert type(dropped_in) is type(want)
    return [*map(module.copy_back, (got, *copies)), dropped_in, *hosts], [want, *after] * 2


def assert_faithful(module, kernel, *arguments):
    for got, want in zip(*outputs(module, kernel, *arguments), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def refusal(module, kernel, *arguments):
    with pytest.raises(Unsupported) as caught:
        outputs(module, kernel, *arguments)
    return str(caught.value)


@pytest.mark.services
def test_the_example_in_the_docs_runs(home):
    pytest.importorskip("torch")
    page = (ROOT / "docs" / "frameworks" / "array-module.md").read_text(encoding="utf-8")
    path, descriptor, command = re.search(
        r"as `(\S+)`:\n\n```json\n(.*?)```\n\n```sh\n(.*?)```", page, re.S
    ).groups()
    write(home / path, descriptor)
    finished = npbench(*shlex.split(command)[1:], "--json")
    cells = [cell for cell in finished.json if cell["framework"] == "torch_numpy"]
    assert [(cell["status"], cell["origin"]) for cell in cells] == [("ok", "derived")] * 2
    assert cells[0]["settings"]["array_module"] == "torch._numpy"
    assert cells[0]["version"] != "unknown"


def test_jax_takes_its_precision_from_the_descriptor(suite):
    pytest.importorskip("jax")
    suite.framework("narrow", array_module="jax.numpy", env={"JAX_ENABLE_X64": "0", "JAX_PLATFORMS": "cpu"})
    suite.framework("wide", array_module="jax.numpy", env={"JAX_ENABLE_X64": "1", "JAX_PLATFORMS": "cpu"})
    finished = npbench("check", "--suite", suite.root, "-f", "narrow", "wide", "-b", "atax", "--json")
    assert finished.cells("wide")["default"]["status"] == "ok"
    narrow = finished.cells("narrow")["default"]
    assert narrow["status"] == "unsupported"
    assert "JAX_ENABLE_X64" in narrow["reason"]


def updates_argument(x):
    x += 1


def updates_view(x):
    y = x * 2
    tail = y[1:]
    tail += 1
    return y


def updates_what_has_a_second_name(x):
    y = x * 2
    z = y
    y += 1
    return z


def bump(y):
    y += 1


def updates_in_helper(x):
    y = x * 2
    bump(y)
    return y


def updates_what_a_list_holds(x):
    y, history = x * 2, []
    history.append(y)
    y += 1
    return history[0]


def sorts_in_place(x):
    y = x * 2
    y.sort()
    return y


@pytest.mark.parametrize(
    ("kernel", "line"),
    [
        (updates_argument, "x += 1"),
        (updates_view, "tail += 1"),
        (updates_what_has_a_second_name, "y += 1"),
        (updates_in_helper, "y += 1"),
        (updates_what_a_list_holds, "y += 1"),
        (sorts_in_place, "y.sort()"),
    ],
)
def test_an_update_that_jax_would_lose_is_refused_and_torch_makes_it(jax_numpy, torch_numpy, kernel, line):
    assert f"(in `{line}`)" in refusal(jax_numpy, kernel, sample())
    assert_faithful(torch_numpy, kernel, sample())


def accumulates(x):
    total = np.zeros(6, np.float32)
    first = x[0]
    for _ in range(2):
        first += 1
        total += x * first
    return total


def test_an_update_that_no_one_else_sees_runs_in_jax_and_keeps_its_dtype(jax_numpy):
    assert_faithful(jax_numpy, accumulates, sample())


def swaps(x):
    x[0], x[1] = x[1], x[0]


def keeps_elements(x):
    a, b = x[:2]
    largest = max(x[2], x[3])
    seen = [v for v in x]
    for v in x:
        v += 1
    x[:] = 0
    return a + b + largest + seen[4]


def shifts(x):
    x[1:] = x[:-1]


def scales(x, factor):
    return factor * x + WEIGHTS * x[::-1]


def hides_its_ranks(x):
    held = {"row": x[1:4], "first": x[0]}
    row, first = held.values()
    before = first
    first += 1
    row += held["row"][::-1] ** 2
    x[:3] = row
    x[1:] += x[:-1]
    return first + before


@pytest.mark.parametrize("kernel", [accumulates, swaps, keeps_elements, shifts, hides_its_ranks])
def test_elements_are_values_and_overlaps_are_read_first_in_torch(torch_numpy, kernel):
    assert_faithful(torch_numpy, kernel, sample())


def test_numpy_scalars_and_constant_arrays_leave_the_work_to_the_library(torch_numpy):
    assert_faithful(torch_numpy, scales, sample(), np.float64(2))


def test_a_backward_slice_that_torch_gets_wrong_is_refused_and_jax_takes_it(jax_numpy, torch_numpy):
    def kernel(x):
        return x[4:1:-1] + 1

    assert "slice backwards" in refusal(torch_numpy, kernel, sample())
    assert_faithful(jax_numpy, kernel, sample())


def test_a_missing_function_is_named_with_its_line(torch_numpy):
    def kernel(x):
        return np.unwrap(x)

    assert "torch._numpy has no unwrap (in `return np.unwrap(x)`)" in refusal(torch_numpy, kernel, sample())


def test_what_fails_only_when_it_runs_is_refused_at_the_users_line(torch_numpy):
    def kernel(x):
        first, second = x[:2]
        return x.byteswap() + first + second

    reason = refusal(torch_numpy, kernel, sample())
    assert "AttributeError" in reason and reason.endswith("(in `return x.byteswap() + first + second`)")


def test_work_that_would_stay_with_python_or_numpy_is_refused(torch_numpy):
    def no_arrays(n):
        return sum(range(n)) * np.pi

    def hidden_arrays(layers):
        return layers[0] + layers[1]

    assert "uses no arrays" in refusal(torch_numpy, no_arrays, 5)
    assert "would stay with NumPy" in refusal(torch_numpy, hidden_arrays, [sample(), sample()])


def test_a_library_that_falls_back_on_numpy_is_refused(torch_numpy, monkeypatch):
    def kernel(x):
        return np.ones(x.shape)

    partial = ModuleType("partial")
    partial.asarray, partial.ones = torch_numpy.module.asarray, np.ones
    monkeypatch.setitem(sys.modules, "partial", partial)
    assert "did not compute it" in refusal(ArrayModule("partial"), kernel, sample())


def test_a_library_built_on_numpys_arrays_carries_a_warning(torch_numpy):
    assert "plain NumPy" in ArrayModule("numpy.ma").settings()["warning"]
    assert "warning" not in torch_numpy.settings()


@pytest.mark.parametrize(("name", "reason"), [("no_such_library", "not installed"), ("json", "no asarray")])
def test_a_module_that_cannot_serve_is_unavailable(name, reason):
    with pytest.raises(Unavailable, match=reason):
        ArrayModule(name)
