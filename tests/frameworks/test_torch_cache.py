"""Truncated files in Inductor's cache."""

import os

import pytest

import npbench


@pytest.mark.services
def test_a_truncated_cache_is_rebuilt(suite, home, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("NPBENCH_CACHE", str(home / "cache"))
    monkeypatch.setenv("TORCHINDUCTOR_VEC_ISA_OK", "1")  # Saves compiling the probes.

    def compiled():
        table = npbench.run("axpy", "torch", variants="compile", suites=suite.root, protocol="smoke")
        (cell,) = table.query("framework == 'torch'").itertuples()
        return cell.status, cell.cache

    assert compiled() == ("ok", "cold")
    for library in home.glob("cache/torch/**/*.main.so"):
        os.truncate(library, library.stat().st_size // 10)  # It would load without its second half.
    assert compiled() == ("ok", "cold")
    assert compiled() == ("ok", "warm")
