"""TorchFramework: what it derives and compiles, what it refuses, and how it treats devices."""

import textwrap
from pathlib import Path

import numpy as np
import pytest

from npbench import cache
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
        info = {"func_name": "kernel", "input_args": list(data), "output_args": []}
        info["array_args"] = [name for name, value in data.items() if isinstance(value, np.ndarray)]
        spec = BenchmarkSpec("mine", "script", str(tmp_path), info, script=str(path))
        return framework.load(Benchmark.from_spec(spec), Variant(variant, "derived"), data)

    return load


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


def test_plain_python_is_not_timed_as_torch(load):
    with pytest.raises(Unsupported, match="no array here"):
        load("eager", "return n * n + 1", n=5)


def test_compile_is_not_timed_with_the_compiler_switched_off(load, monkeypatch):
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")
    with pytest.raises(Unavailable, match="torch.compile would do nothing"):
        load("compile", "return x + 1")


@pytest.mark.services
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
