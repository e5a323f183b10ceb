"""Which cells go to which machines."""

from npbench.measure.cluster.sites import Queue, Site, Task, share_out, with_more_memory
from npbench.measure.columns import Column
from npbench.records import FrameworkSpec, Outcome

ALL = frozenset({"numpy", "numba", "cupy"})


def site(host, machine, *runs, cores=4, memory=8):
    columns = [
        Column(
            FrameworkSpec(name, "", "", {}), Outcome("ok" if name in ("numpy", *runs) else "unavailable"), {}
        )
        for name in ALL
    ]
    hardware = {"cores": cores, "memory_gib": memory}
    return Site({"machine": machine, "hardware": hardware, "environment": {"host": host}}, columns, cores)


def takers(groups, sites):
    return [(sorted(names), [one.host for one in sites if need.met_by(one)]) for names, need in groups]


def test_the_machine_that_runs_the_most_frameworks_gets_them_all():
    sites = [site("a", "cpu", "numba"), site("b", "cpu", "numba"), site("c", "gpu", "numba", "cupy")]
    assert takers(share_out(ALL, 0, sites), sites) == [(sorted(ALL), ["c"])]


def test_benchmarks_spread_over_the_most_numerous_kind_alone():
    sites = [site("a", "new", "numba", cores=64), site("b", "old", "numba"), site("c", "old", "numba")]
    assert takers(share_out(ALL, 0, sites), sites) == [(sorted(ALL), ["b", "c"])]


def test_frameworks_that_no_host_has_together_are_split():
    sites = [site("a", "cpu", "numba", cores=8), site("b", "gpu", "cupy")]
    assert takers(share_out(ALL, 0, sites), sites) == [(["numba", "numpy"], ["a"]), (["cupy"], ["b"])]


def test_a_thread_limit_needs_as_many_cores():
    sites = [site("a", "small", "numba"), site("b", "small", "numba"), site("c", "large", "numba", cores=16)]
    assert takers(share_out(ALL, 16, sites), sites) == [(sorted(ALL), ["c"])]


def test_a_task_that_ran_out_of_memory_waits_for_a_larger_host():
    small, large = site("a", "small"), site("b", "large", memory=64)
    ((names, need),) = share_out(frozenset({"numpy"}), 0, [small])
    waiting = Queue()
    waiting.add([with_more_memory(Task("a case", names, need), small)])
    assert waiting.take(small) is None
    assert waiting.take(large).case == "a case" and not waiting
