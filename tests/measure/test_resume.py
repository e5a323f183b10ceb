"""What `--resume` measures again on this machine. test_cluster.py has the same for a cluster."""

import npbench
from npbench.measure import launch, machine_faults
from npbench.records import Outcome


def test_resume_repeats_what_the_machine_failed_at_or_what_has_changed_and_nothing_else(suite, home):
    def port(variant, body="y += 2 * x"):
        log = f"import os\nopen({str(home / 'log')!r}, 'a').write('{variant} ')\n"
        suite.port(variant, f"{log}def kernel(x, y):\n    {body}\n")

    def resume():
        (home / "log").write_text("")
        cells = npbench.run("axpy", "toy", suites=suite.root, protocol="smoke", resume=True)
        statuses = dict(cells.query("framework == 'toy'")[["variant", "status"]].values)
        return statuses, sorted((home / "log").read_text().split())

    (disk := home / "disk").symlink_to("/dev/full")
    port("full", f"os.write(os.open({str(disk)!r}, os.O_WRONLY | os.O_CREAT), b'x'); y += 2 * x")
    port("bug", "1 / 0")
    port("edited")
    assert resume() == ({"bug": "error", "edited": "ok", "full": "error"}, ["bug", "edited", "full"])
    disk.unlink()
    port("edited", "y += 3 * x")
    assert resume() == ({"bug": "error", "edited": "invalid", "full": "ok"}, ["edited", "full"])
    port("edited")
    assert resume() == ({"bug": "error", "edited": "ok", "full": "ok"}, ["edited"])
    assert resume()[1] == [] and len(npbench.list_runs()) == 1


def test_the_launchers_words_for_a_full_disk_count_as_the_machines_fault(monkeypatch):
    monkeypatch.setattr(launch, "_FULL_BYTES", 2**80)
    told = launch._blaming_a_full_disk(Outcome("crashed", "the process died of SIGBUS"))
    assert "SIGBUS" not in told.reason and machine_faults.of_machine(told.status, told.reason, told.output)
