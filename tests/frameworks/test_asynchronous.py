"""The generated strings on a device that is not there: calls return at once and the work ends later."""

import os
from pathlib import Path

import pytest
from harness import npbench, write

JOB_S, UPLOAD_S = 0.05, 0.5

# As much of CuPy as a framework and one kernel use. `tanh` is the job.
DEVICE = f"""
    import os
    import time
    from types import SimpleNamespace

    import numpy

    with open(os.environ["DEVICE_LOG"], "a") as log:
        print(os.environ.get("CUPY_CACHE_DIR"), file=log)
    queue = []

    def wait():
        while queue:
            time.sleep(queue.pop())

    class ndarray:
        __array_ufunc__ = None

        def __init__(self, host):
            self.host = host

        def __add__(self, other):
            return ndarray(self.host + other)

        def __setitem__(self, index, value):
            self.host[index] = value

    def asarray(host):
        if host.size > 10:  # an input, not one of the harness's probes
            queue.append({UPLOAD_S})
        return ndarray(host.copy())

    def tanh(x):
        queue.append({JOB_S})
        return ndarray(numpy.tanh(x.host))

    def asnumpy(x):
        wait()
        return x.host

    def zeros(count):
        if os.environ.get("DEVICE_FAULT") == "compiler":
            raise OSError("libnvrtc.so.13: cannot open shared object file")
        return ndarray(numpy.zeros(count))

    array = asarray
    cuda = SimpleNamespace(
        runtime=SimpleNamespace(
            deviceSynchronize=wait,
            getDeviceCount=lambda: int(os.environ.get("DEVICE_FAULT") != "absent"),
            getDevice=lambda: 0,
            getDeviceProperties=lambda device: dict(name=b"Imaginary GPU"),
            runtimeGetVersion=lambda: 13000,
        )
    )
"""
LAZY = f"""
    import time

    import numpy

    class Array:
        def __init__(self, compute):
            self.compute = compute

        def __array__(self, dtype=None, copy=None):
            return self.compute()

    def asarray(host):
        return Array(lambda: host)

    def tanh(x):
        return Array(lambda: time.sleep({JOB_S}) or numpy.tanh(x.compute()))
"""
KERNEL = """
    import numpy as np

    def kernel(x):
        return np.tanh(x)
"""


@pytest.fixture
def measure(suite, tmp_path, monkeypatch):
    """Run the benchmark `job` with the fake `cupy` and `lazy` modules ahead of the installed ones."""
    site = tmp_path / "site"
    write(site / "cupy.py", DEVICE)
    write(site / "lazy.py", LAZY)
    write(site / "cupy_cuda99x-1.2.3.dist-info" / "METADATA", "Name: cupy-cuda99x\nVersion: 1.2.3\n")
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.setenv("DEVICE_LOG", str(tmp_path / "device.log"))
    suite.benchmark("job", KERNEL, input_args=["x"], array_args=["x"], output_args=[])

    def run(framework):
        return suite.run("-b", "job", framework=framework).cells(framework)["default"]

    return run


def test_cupy_counts_the_job_and_not_the_upload(measure, tmp_path):
    cell = measure("cupy")
    assert (cell["status"], cell["origin"]) == ("ok", "derived"), cell["reason"]
    assert JOB_S <= cell["median_s"] < UPLOAD_S
    assert cell["version"] == "1.2.3"
    assert cell["settings"]["device"] == "Imaginary GPU"
    folders = (tmp_path / "device.log").read_text().splitlines()
    assert folders and all(Path(folder).is_relative_to(os.environ["NPBENCH_CACHE"]) for folder in folders)


def test_a_written_port_of_a_bare_descriptor_is_awaited_too(measure, suite):
    suite.framework("device", array_module="cupy", arch="gpu")
    suite.port(source=KERNEL.replace("numpy", "cupy"), benchmark="job", postfix="device")
    cell = measure("device")
    assert (cell["status"], cell["origin"]) == ("ok", "written"), cell["reason"]
    assert JOB_S <= cell["median_s"] < UPLOAD_S


def test_a_lazy_library_computes_inside_the_clock(measure, suite):
    suite.framework("lazy", array_module="lazy")
    cell = measure("lazy")
    assert cell["status"] == "ok", cell["reason"]
    assert cell["median_s"] >= JOB_S


@pytest.mark.parametrize(("fault", "reason"), [("absent", "no CUDA device"), ("compiler", "libnvrtc")])
def test_cupy_that_cannot_run_is_unavailable(measure, monkeypatch, fault, reason):
    monkeypatch.setenv("DEVICE_FAULT", fault)
    (cell,) = npbench("check", "-f", "cupy", "-b", "gemm", "--json").cells("cupy").values()
    assert cell["status"] == "unavailable"
    assert reason in cell["reason"]
