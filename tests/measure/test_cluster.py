"""Runs on a real Dask cluster, and what becomes of them when parts of it die."""

import json
import os
import shutil
import socket
import sqlite3
import sys
from collections import Counter

import psutil
import pytest
import toy_printer
from dask_cluster import DaskCluster
from harness import INITIALISER, REFERENCE, ROOT, call, npbench, start, wait_until, write
from npbench_checkout import Checkout, relax

import npbench as api

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.worker("--nworkers", "2")
        yield cluster


@pytest.fixture
def own(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


def hang_once(suite, home):
    """`axpy` runs through; `second` starts a child and hangs, the first time. Returns the file of their ids."""
    suite.port()
    suite.benchmark("second")
    hanging = f"""
        import os, pathlib, subprocess, time
        mark = pathlib.Path({str(home / "pids")!r})
        if not mark.exists():
            child = subprocess.Popen(["sleep", "600"])
            mark.with_name("draft").write_text(f"{{os.getppid()}} {{os.getpid()}} {{child.pid}}")
            mark.with_name("draft").rename(mark)
            time.sleep(600)
        def kernel(x, y):
            y += 2 * x
    """
    suite.port("", hanging, "second")
    return home / "pids"


def processes(mark):
    wait_until(mark.exists)
    return [psutil.Process(int(pid)) for pid in mark.read_text().split()]


def wait_until_gone(*doomed):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_until(lambda: not any(map(alive, doomed)), 30)


def assert_complete_and_stored_once():
    with sqlite3.connect("npbench.db") as db:
        stored = db.execute("SELECT benchmark, framework, status FROM cells JOIN trials ON cell = cells.id")
        assert Counter(stored) == {(b, f, "ok"): 1 for b in ("axpy", "second") for f in ("numpy", "toy")}
    assert len(api.list_runs()) == 1


def test_a_cell_is_measured_as_it_would_be_locally_from_files_that_travelled(shared, suite, home):
    telling = f"""
        import json, os, pathlib
        from .helper import SCALE
        seen = {{name: os.environ[name] for name in os.environ if "THREAD" in name or name[:4] in ("MALL", "DASK")}}
        with open({str(home / "seen")!r}, "a") as log:
            print(json.dumps([__file__, seen, os.environ.get("PYTHONHASHSEED")]), file=log)
        def kernel(x, y):
            y += SCALE * x
    """
    suite.port("", telling)
    write(suite.kernels / "axpy" / "helper.py", "SCALE = 2")
    here, there = (suite.run(*flags).cells()["default"] for flags in ([], ["--scheduler", shared.address]))
    assert there["status"] == "ok" and there["speedup"] and there["host"]
    for name in ("machine", "threads", "settings", "digest", "source", "version", "numpy"):
        assert there[name] == here[name], name
    local, remote = map(json.loads, (home / "seen").read_text().splitlines())
    assert remote[0].startswith(str(shared.folder)) and remote[1:] == local[1:]

    write(suite.kernels / "axpy" / "helper.py", "SCALE = 3")
    assert suite.run("--scheduler", shared.file).cells()["default"]["status"] == "invalid"


def test_a_segfault_is_a_cell_and_what_nobody_runs_is_unavailable(shared, suite):
    from distributed import Client

    suite.port("crash", "import ctypes\ndef kernel(x, y):\n    ctypes.string_at(0)\n")
    suite.port()
    suite.framework("absent", array_module="no_such_module")
    with Client(shared.address, set_as_default=False) as client:
        wait_until(lambda: len(client.nthreads()) == 2)
        before = client.nthreads()
        cells = api.run(
            "axpy", ["toy", "absent"], suites=suite.root, repeat=1, threads=[1, 9999], client=client
        )
        assert client.nthreads() == before
    assert set(cells.query("threads == 9999").status) == {"unavailable"}
    found = {(cell.framework, cell.variant): cell.status for cell in cells.query("threads == 1").itertuples()}
    assert found == {
        ("numpy", "default"): "ok",
        ("toy", "default"): "ok",
        ("toy", "crash"): "crashed",
        ("absent", ""): "unavailable",
    }


def test_a_host_runs_one_benchmark_at_a_time_however_many_workers_it_has(shared, suite, home):
    suite.benchmark(reference=REFERENCE + f"        print(len(x), file=open({str(home / 'log')!r}, 'a'))\n")
    assert suite.run("--scheduler", shared.address, "--set", "N=3,4,5", framework="numpy").code == 0
    sizes = (home / "log").read_text().split()
    assert sizes == sorted(sizes) and set(sizes) == {"3", "4", "5"}


def test_a_local_clusters_nanny_changes_no_run_of_the_process_that_made_it(suite, home):
    script = f"""
        import json, npbench
        from distributed import Client, LocalCluster
        def threads(client=None):
            return int(npbench.run("axpy", "numpy", suites={str(suite.root)!r}, repeat=1, client=client).threads[0])
        if __name__ == "__main__":
            before, port = threads(), "127.0.0.1:0"
            ports = dict(host="127.0.0.1", dashboard_address=port, worker_dashboard_address=port)
            with LocalCluster(n_workers=1, **ports) as cluster, Client(cluster) as client:
                print(json.dumps([before, threads(client), threads()]))
    """
    unlimited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    before, there, after = call(sys.executable, write(home / "mine.py", script), env=unlimited).json
    assert before == there == after


def test_your_own_file_travels(shared, home):
    write(home / "mine.py", INITIALISER.replace("(N)", "(N=5)") + REFERENCE)
    done = npbench("run", "mine.py", "-f", "numpy", "-r", 1, "--json", "--scheduler", shared.address)
    assert [cell["status"] for cell in done.json] == ["ok"]


def test_a_model_is_scored_and_traced_there_and_its_logs_come_back(shared, home):
    how = {"accuracy": True, "trace_level": "FRAMEWORK_TRACE", "trace_to": "trace.json"}
    (cell,) = api.infer("digits", "onnxruntime", scheduler=shared.address, **how).itertuples()
    assert cell.status == "ok" and cell.host and cell.metrics["accuracy"]["top1"] > 90
    assert list(home.glob("mlperf_logs/*/*/mlperf_log_accuracy.json"))
    assert "Gemm" in (home / "trace.json").read_text()


def test_a_checkouts_own_framework_class_travels(shared, home):
    checkout = Checkout(home / "checkout")
    checkout.infrastructure("base", "from .framework import Framework\nclass Base(Framework): ...")
    checkout.infrastructure("mine", "from .base import Base\nclass Mine(Base):\n    version = lambda self: 7")
    checkout.framework("mine", **{"class": "Mine"})
    checkout.file("relax_mine", relax())
    cells = api.run("relax", "mine", suites=checkout.root, repeat=1, scheduler=shared.address)
    assert list(cells.status) == ["ok", "ok"] and cells.version[1] == "7"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core cannot make two kinds of machine")
def test_each_kind_of_machine_runs_everything_once_or_one_kind_runs_it(own, suite):
    suite.port()
    own.worker("--no-nanny")
    own.worker("--no-nanny", under=["taskset", "-c", str(min(os.sched_getaffinity(0)))])
    each = suite.run("--scheduler", own.address, "--each-machine").json
    assert sorted(Counter(cell["machine"] for cell in each).values()) == [2, 2]
    baselines = {cell["machine"]: cell["median_s"] for cell in each if cell["framework"] == "numpy"}
    assert all(cell["baseline_s"] == baselines[cell["machine"]] for cell in each)

    spread = suite.run("--scheduler", own.address, "--set", "N=3,4")
    assert len({cell["machine"] for cell in spread.json}) == 1 and "--each-machine" in spread.err
    assert "leave it out" in suite.run("--scheduler", own.address, "--machine", "lab").refusal()


@pytest.mark.parametrize("workers", [["--no-nanny", "--no-nanny"], ["--nanny"]], ids=["another", "restarted"])
def test_a_killed_workers_cells_run_on_another_and_no_child_survives(workers, own, suite, home):
    mark = hang_once(suite, home)
    for flag in workers:
        own.worker(flag)
    with start(*suite.arguments("--scheduler", own.address)) as client:
        worker, *children = processes(mark)
        worker.kill()
        assert client.wait(120) == 0, client.stderr.read()
    wait_until_gone(*children)
    assert_complete_and_stored_once()


def test_resume_completes_the_run_of_a_lost_client(shared, suite, home):
    mark, arguments = hang_once(suite, home), suite.arguments("--scheduler", shared.address)
    with start(*arguments) as client:
        worker, *children = processes(mark)
        client.kill()
    wait_until_gone(*children)
    assert "--each-machine" in npbench(*arguments, "--resume", "--each-machine").refusal()
    assert npbench(*arguments, "--resume").code == 0 and worker.is_running()
    assert_complete_and_stored_once()


def test_resume_measures_an_edited_port_again_and_keeps_the_machines_name(shared, suite):
    suite.benchmark("second")
    suite.port(benchmark="second")
    suite.port("", "def kernel(x, y):\n    y += 3 * x\n")
    how = {
        "frameworks": "toy",
        "suites": suite.root,
        "repeat": 1,
        "scheduler": shared.address,
        "resume": True,
    }
    before = api.run(machine="lab", **how)
    suite.port()
    after = api.run(**how)
    assert list(before.status) == ["ok", "invalid", "ok", "ok"] and list(after.status) == ["ok"] * 4
    assert set(after.machine) == {"lab"} and after.attrs["run"] == before.attrs["run"]
    assert after.query("benchmark == 'second'").equals(before.query("benchmark == 'second'"))


def test_resume_completes_the_run_of_a_lost_scheduler_even_without_one(own, suite, home):
    mark = hang_once(suite, home)
    own.worker("--no-nanny")
    with start(*suite.arguments("--scheduler", own.address)) as client:
        _, *children = processes(mark)
        own.scheduler.kill()
        _, message = client.communicate(timeout=120)
    assert client.returncode == 2 and "--resume" in message and "Traceback" not in message
    wait_until_gone(*children)
    assert npbench("run", "--resume").code == 0
    assert_complete_and_stored_once()


def test_a_worker_with_another_version_is_left_out(own, suite, tmp_path):
    package = shutil.copytree(ROOT / "npbench", tmp_path / "old" / "npbench")
    write(package / "version.py", (package / "version.py").read_text().replace(api.__version__, "0.0.1"))
    suite.port()
    own.worker("--no-nanny", env={"PYTHONPATH": str(package.parent)})
    assert "it has npbench 0.0.1" in suite.run("--scheduler", own.address).refusal()
    own.worker("--no-nanny")
    done = suite.run("--scheduler", own.address)
    assert done.code == 0 and "it has npbench 0.0.1" in done.err


@pytest.mark.parametrize("listens", [False, True])
def test_an_address_without_a_scheduler_is_a_clear_error(listens, suite, home):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        done = suite.run("--scheduler", f"tcp://127.0.0.1:{port.getsockname()[1]}", timeout=60)
    assert "no Dask scheduler answers" in done.refusal() and not (home / "npbench.db").exists()


def test_an_address_in_place_of_a_client_is_a_clear_error(home):
    with pytest.raises(api.UsageError, match="client is a str"):
        api.run("gemm", client="tcp://127.0.0.1:8786")


def test_a_bad_scheduler_file_is_a_clear_error(suite, home):
    assert "No such file" in suite.run("--scheduler", "gone.json").refusal()
    assert '"address"' in suite.run("--scheduler", write(home / "empty.json", "")).refusal()


def test_tls_comes_from_dasks_settings(suite, tmp_path_factory):
    from distributed.security import Security

    folder, made = tmp_path_factory.mktemp("dask"), Security.temporary()
    certificate, key = write(folder / "cert", made.tls_ca_file), write(folder / "key", made.tls_client_key)
    settings = {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(certificate)}
    for role in ("CLIENT", "SCHEDULER", "WORKER"):
        settings |= {
            f"DASK_DISTRIBUTED__COMM__TLS__{role}__{k}": str(v)
            for k, v in [("CERT", certificate), ("KEY", key)]
        }
    suite.port()
    with DaskCluster(folder, "--protocol", "tls", env=settings) as cluster:
        cluster.worker("--no-nanny", "--protocol", "tls")
        assert cluster.address.startswith("tls://")
        assert suite.run("--scheduler", cluster.file, env=os.environ | settings).code == 0
        assert "no Dask scheduler answers" in suite.run("--scheduler", cluster.file).refusal()


def test_a_benchmark_that_keeps_killing_workers_is_crashed_and_no_worker_at_all_is_an_error(own, suite):
    suite.port("", "import os\nos.kill(os.getppid(), 9)\n")
    assert "none has joined" in suite.run("--scheduler", own.address).refusal()
    own.worker("--no-nanny")
    alone = suite.run("--scheduler", own.address)
    assert alone.code == 2 and "no Dask worker is left" in alone.err
    own.worker("--nworkers", "3")
    done = suite.run("--scheduler", own.address)
    assert done.code == 1 and done.cells()[""]["reason"].startswith("3 Dask workers died")


# Where SICK is set, it fails as on a full disk; where it is "odd", in a way that names no cause.
SICKLY = """
import os
if os.environ.get("SICK") == "odd":
    raise ImportError("a library is damaged")
if os.environ.get("SICK"):
    os.write(os.open("/dev/full", os.O_WRONLY), b"x")
def kernel(x, y):
    y += 2 * x
"""


def two_ports():
    """Flags for two workers, of which the first is offered work first: Dask lists them by address."""
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return sorted(["--worker-port", str(port.getsockname()[1])] for port in (one, other))


def stored_statuses():
    with sqlite3.connect("npbench.db") as db:
        return Counter(db.execute("SELECT framework, status FROM cells JOIN trials ON cell = cells.id"))


def test_a_sick_hosts_failures_are_not_stored_and_its_work_moves(own, suite):
    names = ["axpy", *(f"more{n}" for n in range(4))]
    for name in names:
        suite.benchmark(name)
        suite.port("", SICKLY, name)
    first, second = two_ports()
    own.worker("--no-nanny", *first, env={"SICK": "disk"})
    alone = suite.run("--scheduler", own.address, "-b", "axpy")
    assert alone.code == 2 and "No space left" in alone.err and "--resume" in alone.err
    assert stored_statuses() == {("numpy", "ok"): 1}
    own.worker("--no-nanny", *second)
    assert suite.run("--scheduler", own.address, "-b", "axpy", "--resume").code == 0
    assert stored_statuses()["toy", "ok"] == 1

    done = suite.run("--scheduler", own.address)
    assert done.code == 0 and [cell["status"] for cell in done.json] == ["ok"] * 10
    assert "failed 3 benchmarks in a row" in done.err and done.err.count("and was measured on") == 3
    assert {status for _, status in stored_statuses()} == {"ok"}


def test_a_benchmark_of_which_nothing_works_gets_a_second_host(own, suite):
    suite.benchmark(reference=SICKLY)
    suite.benchmark("broken", reference="raise ValueError('everywhere')")
    first, second = two_ports()
    own.worker("--no-nanny", *first, env={"SICK": "odd"})
    own.worker("--no-nanny", *second)
    done = suite.run("--scheduler", own.address, framework="numpy")
    assert {cell["benchmark"]: cell["status"] for cell in done.json} == {"axpy": "ok", "broken": "error"}
    assert done.code == 1 and "a library is damaged" in done.err


def test_a_slow_result_is_waited_for_and_mismatched_versions_are_shown(own, suite, home):
    preload = f"""
        import asyncio, pathlib

        def dask_setup(worker):
            send = worker.handlers["get_data"]

            async def slowly(comm, **request):
                if pathlib.Path({str(home / "loads")!r}).exists():
                    await asyncio.sleep(12)
                return await send(comm, **request)

            worker.handlers["get_data"] = slowly
    """
    suite.port("", f"open({str(home / 'loads')!r}, 'a').write('x')\ndef kernel(x, y):\n    y += 2 * x\n")
    write(home / "old" / "toolz-0.0.1.dist-info" / "METADATA", "Name: toolz\nVersion: 0.0.1\n")
    slow = write(home / "slow_network.py", preload)
    own.worker("--no-nanny", "--preload", slow, env={"PYTHONPATH": str(home / "old")})
    done = suite.run("--scheduler", own.address)
    assert done.code == 0 and (home / "loads").read_text() == "x"
    assert "Mismatched versions" in done.err and "has toolz 0.0.1 (here " in done.err


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core cannot make two kinds of machine")
@pytest.mark.parametrize("each", [False, True])
def test_a_late_node_of_another_kind_is_named_or_with_each_machine_used(each, own, suite, home):
    waiting = f"""
        import pathlib, time
        pathlib.Path({str(home / "began")!r}).touch()
        while not pathlib.Path({str(home / "joined")!r}).exists():
            time.sleep(0.05)
        time.sleep(1.5)  # until the next roll call
        def kernel(x, y):
            y += 2 * x
    """
    suite.port("", waiting)
    own.worker("--no-nanny")
    with start(*suite.arguments("--scheduler", own.address, *["--each-machine"] * each)) as client:
        wait_until((home / "began").exists)
        own.worker("--no-nanny", under=["taskset", "-c", str(min(os.sched_getaffinity(0)))])
        (home / "joined").touch()
        out, err = client.communicate(timeout=120)
    assert client.returncode == 0 and len({cell["machine"] for cell in json.loads(out)}) == 1 + each
    assert ("not used, because their hardware differs" in err) != each


def test_resume_measures_a_first_port(shared, suite):
    assert suite.run("--scheduler", shared.address).cells()[""]["status"] == "unsupported"
    suite.port()
    found = suite.run("--scheduler", shared.address, "--resume").cells()
    assert {name: cell["status"] for name, cell in found.items()} == {"default": "ok"}


def test_a_host_derives_files_and_knows_an_exported_one(own, suite, home, monkeypatch):
    log = toy_printer.install(suite, monkeypatch)
    own.worker()
    exported = api.port("mine.py", "toy", suites=suite.root)["text"]
    asked = {"file": "mine.py", "frameworks": "toy", "suites": suite.root, "repeat": 1, "scheduler": own.file}
    table = api.run(**asked)
    assert list(table.variant) == ["default", "one", "two"] and set(table.status) == {"ok"}
    assert "mine_toy.py is unedited" in table.attrs["notes"][0]
    with sqlite3.connect("npbench.db") as db:
        assert (exported,) in db.execute("SELECT text FROM sources").fetchall()
    log.write_text("")
    assert api.run(**asked, resume=True).attrs["run"] == table.attrs["run"] and not log.read_text()
