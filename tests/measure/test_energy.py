"""`run --energy`. Zeus reads files in RAPL's layout, which the benchmark advances by a known amount."""

import sys
from types import SimpleNamespace

import pytest
from harness import REFERENCE, write
from stored import Stored

import npbench
from npbench.errors import Unavailable
from npbench.measure.worker import energy

# A call takes 3 mJ in the package and 1 in the memory. Copying its inputs takes 50, which must not count.
SPENDING = """
    import os, time
    import zeus.device.cpu.rapl as rapl
    from npbench.measure import timing

    rapl.RAPL_DIR = {folder!r}

    def spend(zone, microjoules):
        with open(os.path.join(rapl.RAPL_DIR, zone, "energy_uj"), "r+") as file:
            total = int(file.read()) + microjoules
            file.seek(0)
            file.write(f"{{total:020}}")

    def prepare(call, sample=timing.Call.sample):
        spend("intel-rapl:0", 50_000)
        return sample(call)

    timing.Call.sample = prepare

    def kernel(x, y):
        time.sleep(0.1)
        spend("intel-rapl:0", 3_000)
        spend("intel-rapl:0/intel-rapl:0:0", 1_000)
        spend("intel-rapl:1", 9_000)
        y += 2 * x
"""


def test_a_call_is_charged_its_own_energy_and_no_counter_means_no_number(suite, tmp_path):
    zones = {"intel-rapl:0": "package-0", "intel-rapl:0/intel-rapl:0:0": "dram", "intel-rapl:1": "psys"}
    for zone, name in zones.items():
        for file, text in {"name": name, "energy_uj": "0" * 20, "max_energy_range_uj": "9" * 12}.items():
            write(tmp_path / "rapl" / zone / file, text)
    suite.port("counted", SPENDING.format(folder=str(tmp_path / "rapl")))
    nowhere = f"rapl.RAPL_DIR = rapl.CONTAINER_RAPL_DIR = {str(tmp_path / 'none')!r}"
    suite.port("bare", f"\n    import zeus.device.cpu.rapl as rapl\n    {nowhere}\n{REFERENCE}")
    cells = suite.run("--energy", "-p", "tiny").cells()
    assert cells["counted"]["energy_j"] == pytest.approx(0.004), cells["counted"]
    assert (cells["bare"]["status"], cells["bare"]["energy_j"]) == ("ok", None)
    assert any("no RAPL counter" in warning for warning in cells["bare"]["warnings"])


def test_a_framework_on_a_gpu_counts_the_gpus_though_rapl_is_closed(monkeypatch):
    from zeus import device

    def closed():
        raise PermissionError

    gpus = [SimpleNamespace(get_total_energy_consumption=lambda: 700)] * 2
    monkeypatch.setattr(device, "get_cpus", closed)
    monkeypatch.setattr(device, "get_gpus", lambda: SimpleNamespace(gpus=gpus))
    assert {name: read() for name, read in energy._counters(True).items()} == {"gpu": 1400}
    monkeypatch.setitem(sys.modules, "zeus.device", None)
    with pytest.raises(Unavailable, match="extra `energy`"):
        energy._counters(False)


def test_energy_is_a_column_and_an_axis_only_where_it_was_read(cli):
    with Stored() as db:
        db.run(label="bare").cell("numpy", 0.01)
    assert "energy" not in cli("results").out
    assert "--energy" in cli("plot", "--kind", "pareto", "--against", "energy").refusal()
    with Stored(start=db.now) as db:
        db.run().cell("numpy", 0.01, metrics={"energy_j": 0.25}).cell("jax", 0.002)
    assert "250 mJ" in cli("results").out
    assert list(npbench.plot("energy.png", kind="pareto", against="energy").energy_j) == [0.25]
