"""TorchFramework: what it derives and compiles, what it refuses, and how it treats devices."""

import textwrap
from pathlib import Path

import numpy as np
import pytest

from npbench import cache
from npbench.derive.program import explain
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks import loader
from npbench.records import BenchmarkSpec, Variant
from npbench.suites.benchmark import Benchmark
from npbench.suites.catalog import Catalog

torch = pytest.importorskip("torch")

X = np.array([3.0, -1.0, 4.0, 1.5, -5.0, 9.0])


@pytest.fixture(scope="module", autouse=True)
def cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NPBENCH_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        # `prepare` sets these, and the patch puts them back.
        patch.setenv("TORCHINDUCTOR_CACHE_DIR", "")
        patch.setenv("TRITON_CACHE_DIR", "")
        yield folder


def create(name):
    return loader.create(Catalog().framework(name))


@pytest.fixture(params=["torch", pytest.param("torch_gpu", marks=pytest.mark.gpu)])
def framework(request):
    framework = create(request.param)
    framework.prepare()
    return framework


@pytest.fixture
def load(framework, tmp_path):
    """Derive a variant of a function whose body starts on line 3 of `mine.py`."""

    def load(variant, body, prelude="", **data):
        data = data or {"x": X}
        path = tmp_path / "mine.py"
        body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
        path.write_text(f"import numpy as np\ndef kernel({', '.join(data)}):\n{body}\n{prelude}\n")
        info = {"func_name": "kernel", "input_args": list(data)}
        spec = BenchmarkSpec("mine", "script", str(tmp_path), info, script=str(path))
        return framework.load(Benchmark.from_spec(spec), Variant(variant, "derived"), data)

    return load


def reason(call):
    with pytest.raises(Exception) as caught:
        call()
    return explain(caught.value, "")


def test_copies_share_no_memory_with_the_host_input(framework):
    array = np.asfortranarray(np.ones((2, 3)))[::-1]
    tensor = framework.copy_func()(array)
    tensor += 1
    assert (array == 1).all() and (framework.copy_back_func()(tensor) == 2).all()
    assert not framework.immutable()


def test_helpers_and_constant_arrays_run_on_the_device(framework, load):
    prelude = "TAPS = {'w': np.array([1.0, 2.0])}\ndef scaled(v, by=2):\n    return v * by + np.zeros(2)"
    result = load("eager", "return scaled(x[:2], by=TAPS['w'])", prelude)(framework.copy_func()(X))
    assert result.device.type == framework.device and result.tolist() == [3.0, -2.0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("return np.vectorize(abs)(x)", "np.vectorize has no counterpart"),
        ("return x if isinstance(x[0], float) else -x", "isinstance() would see tensors"),
        ("x[0] = sum(x.tolist())", "tolist() would leave the work to Python"),
        ("return x.astype(object)", "no tensors of object"),
        ("return np.max(x, initial=99)", "initial"),
        ("return np.pad(x, 1, 'mean')", "mode 'mean'"),
        ("x[::-1].reshape(2, 3)[0] = 1", "cannot write through a reshaped view"),
        ("v = x[::-1].reshape(2, 3); x[0] = 1; return v + 1", "read after a write"),
        ("x[::2] = x[:3]", "overwrites elements here before it reads them"),
        ("kind = np.float32; return kind(x)", "hand a tensor to NumPy"),
    ],
)
def test_eager_refuses_with_the_line(framework, load, line, cause):
    text = reason(lambda: load("eager", f"pass\n{line}")(framework.copy_func()(X)))
    assert text.startswith("mine.py:4: ") and cause in text


def test_a_handler_cannot_swallow_a_refusal(load):
    with pytest.raises(Unsupported, match=r"mine\.py:5: .*exceptions"):
        load("eager", "try:\n    return np.max(x, initial=99)\nexcept Exception:\n    return x")


def test_plain_python_is_not_timed_as_torch(load):
    with pytest.raises(Unsupported, match="no array here"):
        load("eager", "return sum(range(n))", n=5)


def test_an_open_choice_is_accepted_where_it_does_not_show(framework, load):
    x = np.random.default_rng(0).normal(size=5000)
    kernel = load("eager", "return np.partition(x, 2500)[2500]", x=x)
    assert kernel(framework.copy_func()(x)).item() == np.sort(x)[2500]


def test_a_result_that_depends_on_an_open_choice_is_refused(load):
    with pytest.raises(Unsupported, match=r"mine\.py:3: partition leaves open"):
        load("eager", "return np.partition(x, 2500)", x=np.random.default_rng(0).normal(size=5000))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("for i in range(len(x)):\n    x[i] = i", "would unroll this loop"),
        ("return np.array([v for v in x])", "would unroll this loop"),
        ("while x[0] < 9:\n    x += 1", "`while` loop"),
        ("return x if x[0] > 0 else -x", "graph would break"),
        ("return x[x > 0]", "graph would break"),
        ("for _ in range(10**9): x += 1", "too many to compile"),
    ],
)
def test_compile_refuses_before_compiling(load, monkeypatch, body, cause):
    monkeypatch.setattr(torch, "compile", None)
    text = reason(lambda: load("compile", body))
    assert text.startswith("mine.py:3: ") and cause in text


def test_compile_does_not_fold_arrays_into_the_graph(load):
    with pytest.raises(Unsupported, match="inside a list"):
        load("compile", "return x + parts[0]", x=X, parts=[X])


def test_compile_is_refused_if_no_graph_was_made(load, monkeypatch):
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")
    with pytest.raises(Unsupported, match="made no graph"):
        load("compile", "return x + 1")


def test_compiled_graph_follows_its_inputs_and_writes_through_views(framework, load, cache_folder):
    body = """
        for shift in (1, 2):
            x[shift:] += x[:-shift]
        x[::-1][0] = scale
        return np.exp(x / scale).sum(), len(x)
    """
    kernel = load("compile", body, x=X, scale=8.0)
    x = framework.copy_func()(np.ones(6))
    total, length = kernel(x, 8.0)
    assert x.tolist() == [1, 2, 3, 4, 4, 8] and length == 6
    assert total.item() == pytest.approx(np.exp(np.array(x.tolist()) / 8).sum(), rel=1e-12)
    assert Path(framework.folder).is_relative_to(cache.root()) and any(cache_folder.glob("torch/**/*.so"))


def test_settings_record_the_device_and_that_tf32_is_off(framework):
    settings = framework.settings()
    assert settings["tf32"] is False and settings["threads"] == framework.threads
    assert (settings["device"] == "cpu") == (framework.fname == "torch")


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a device")
def test_gpu_is_unavailable_without_a_device():
    with pytest.raises(Unavailable, match="CUDA"):
        create("torch_gpu").prepare()


def test_gpu_waits_after_the_copies_and_inside_the_clock():
    framework, bench = create("torch_gpu"), Benchmark("gemm")
    assert framework.setup_str(bench).split("; ")[-1].startswith("__npb_sync(")
    assert framework.exec_str(bench).endswith("; __npb_sync(__npb_result)")
