"""Print what a Dask cluster adds to each benchmark that it is sent, and how planning grows with the cells."""

import statistics
import tempfile
import time
import tracemalloc
from itertools import pairwise
from pathlib import Path

from distributed import Client, LocalCluster, get_task_stream

import npbench
from npbench.measure import environment
from npbench.measure.cluster.executor import tasks
from npbench.measure.cluster.sites import Queue, Site
from npbench.measure.columns import probe_all
from npbench.measure.launch import Launcher
from npbench.measure.options import WorkerOptions
from npbench.measure.plan import plan_with
from npbench.measure.request import KernelRequest
from npbench.measure.resuming import Remaining
from npbench.results.store.rows import only

ANY_PORT = "127.0.0.1:0"
CASES = 30
FRAMEWORKS = ("numpy", "numba", "jax", "torch", "onnxruntime")


def dispatch(folder: Path) -> None:
    def seconds_per_case(client: Client | None) -> float:
        started: list[float] = []

        def progress(done: int, total: int, activity: str) -> None:
            if done == len(started):
                started.append(time.perf_counter())

        sizes = {"NI": range(2, 2 + CASES)}
        how = {"repeat": 1, "cold": True, "db": folder / "cost.db", "progress": progress}
        npbench.run("gemm", "numpy", preset="tiny", parameters=sizes, client=client, **how)  # type: ignore[arg-type]
        return statistics.median(after - before for before, after in pairwise(started))

    local = seconds_per_case(None)
    with (
        LocalCluster(
            n_workers=1, host="127.0.0.1", dashboard_address=ANY_PORT, worker_dashboard_address=ANY_PORT
        ) as cluster,
        Client(cluster) as client,
        get_task_stream(client) as stream,
    ):
        remote = seconds_per_case(client)
    spans = [span for task in stream.data for span in task["startstops"] if span["action"] == "compute"][1:]
    gap = statistics.median(after["start"] - before["stop"] for before, after in pairwise(spans))
    print(f"from the end of one benchmark on a worker to the start of the next: {gap * 1e3:.0f} ms")
    print(f"a tiny benchmark takes {remote * 1e3:.0f} ms on the cluster and {local * 1e3:.0f} ms locally")


def planning(cells: int) -> None:
    """For 100 hosts, from the request to every task having been handed to one. Probing them is left out."""
    sizes = {"NI": list(range(1, 1 + cells // len(FRAMEWORKS) // 2))}
    request = KernelRequest(benchmarks=("gemm", "k2mm"), frameworks=FRAMEWORKS, overrides=sizes)
    with Launcher() as launcher:
        settings = WorkerOptions().run_settings()
        work = request.select(settings, launcher)
        columns = probe_all(launcher, settings, work.frameworks, work.subjects, reuse=True)
        described = environment.describe(columns)
        sites = [Site(described | {"environment": {"host": f"h{n}"}}, columns, 1) for n in range(100)]

        def plan_all() -> int:
            plan, waiting = plan_with(request.select(settings, launcher), columns), Queue()
            waiting.add(tasks(plan, Remaining(plan, 0, only()), sites, each_machine=False))
            while waiting.take(sites[0]):
                pass
            return sum(plan.size(case, column) for case in plan.cases for column in plan.columns)

        start = time.perf_counter()
        count = plan_all()
        seconds = time.perf_counter() - start
        tracemalloc.start()
        plan_all()
        print(
            f"planning {count:,} cells: {seconds:.2f} s, {tracemalloc.get_traced_memory()[1] / 2**20:.1f} MiB"
        )
        tracemalloc.stop()


if __name__ == "__main__":
    planning(10_000)
    planning(100_000)
    with tempfile.TemporaryDirectory() as scratch:
        dispatch(Path(scratch))
