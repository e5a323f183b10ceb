"""Truncated files in Inductor's cache."""

import os

import pytest
from harness import write

import npbench
from npbench.frameworks.torch.compiled import vouch_for


def truncate(path):
    os.truncate(path, path.stat().st_size // 10)  # A library loads without its second half.


@pytest.mark.parametrize("victim", ["ab/kernel.so", "sizes.json"])
def test_the_cache_is_kept_while_it_grows_and_emptied_once_a_file_shrinks(tmp_path, monkeypatch, victim):
    monkeypatch.setenv("NPBENCH_CACHE", str(tmp_path / "cache"))
    vouch_for(tmp_path)
    for text in ("half", "half and the rest"):
        library = write(tmp_path / "ab" / "kernel.so", text)
        vouch_for(tmp_path)
        assert library.exists()
    truncate(tmp_path / victim)
    vouch_for(tmp_path)
    assert not library.exists()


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
        truncate(library)
    assert compiled() == ("ok", "cold")
