"""Percentiles, collector pauses and memory."""

import platform

import pytest
from harness import ROOT, npbench

from npbench.report import remarks
from npbench.results.stats import tails


def test_only_supported_percentiles_are_given():
    found = tails.summarise(range(0, 10**7, 10**4), range(1, 1001), [])["percentiles_s"]
    assert found == {"p50": 500 / 1e9, "p90": 900 / 1e9, "p99": 990 / 1e9, "max": 1000 / 1e9}


def test_pauses_are_joined_to_the_calls_that_they_hit():
    starts = [call * 10**6 for call in range(10_000)]
    durations = [9000 if call % 500 == 7 else 100 for call in range(10_000)]
    inside = [(start + 10, start + 8000, 2) for start in starts[7::500]]
    between = [(start + 50_000, start + 60_000, 0) for start in starts]
    summary = tails.summarise(starts, durations, inside + between)
    assert [(pause["generation"], pause["calls_hit"]) for pause in summary["pauses"]] == [(2, 20)]
    cell = {"benchmark": "b", "framework": "f", "variant": "", "latency": summary}
    assert "the slowest 0.1% are full collections" in remarks.tail_cause(cell)


def test_only_the_caller_that_keeps_objects_is_paused(home):
    example = ROOT / "examples" / "text-classifier"
    done = npbench("run", "--suite", example, "-f", "ort_session", "--latency", "-r", 2000, "--json")
    cells = done.cells()
    assert done.code == 0 and cells.keys() == {"strings", "ids", "bound", "keeper"}, done.out
    assert {name for name, cell in cells.items() if cell["latency"]["pauses"]} == {"keeper"}
    keeper, bound = cells["keeper"]["latency"], cells["bound"]["latency"]
    assert [pause["generation"] for pause in keeper["pauses"]] == [0, 1, 2]
    assert list(keeper["percentiles_s"]) == ["max", "p50", "p90", "p99"]
    assert keeper["allocated_bytes"] > 10 * bound["allocated_bytes"]


def test_peak_memory_counts_the_calls_and_not_the_loading(suite):
    suite.port("loads", "len(b'x' * 2**28)\ndef kernel(x, y):\n    y += 2 * x\n")
    suite.port("calls", "def kernel(x, y):\n    size = 2**27\n    len(b'x' * size)\n    y += 2 * x\n")
    cells = suite.run().cells()
    assert 0.9 * 2**27 < cells["calls"]["peak_memory"] - cells["loads"]["peak_memory"] < 1.1 * 2**27


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's allocator")
def test_temporaries_do_not_fault_their_pages_in_again_and_again(suite):
    source = """
        import numpy, resource

        def kernel(x, y):
            before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            for _ in range(200):
                temporaries = [numpy.ones(50_000) for _ in range(3)]
                del temporaries
            assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < 2000
            y += 2 * x
    """
    suite.port("", source)
    assert suite.run().cells()["default"]["reason"] == ""
