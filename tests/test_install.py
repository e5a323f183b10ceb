"""Each way to install runs the main job from another folder. The dependencies come from the tests' environment."""

import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from harness import ROOT, call


def succeed(*command, **options):
    done = call(*command, **options)
    assert done.code == 0, done.out + done.err
    return done


@pytest.fixture
def source(tmp_path):
    """A copy of the project that builds may litter."""
    copy = tmp_path / "source"
    for name in ("npbench", "bench_info", "benchmarks", "framework_info", "model_info"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


def wheel_from_sdist(source):
    succeed(sys.executable, "-m", "build", "--no-isolation", source)
    (wheel,) = (source / "dist").glob("*.whl")
    packed = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0].partition("-")[0] for name in packed} == {"npbench"}
    files = filter(Path.is_file, (source / "npbench").rglob("*"))
    assert {str(path.relative_to(source)) for path in files} <= set(packed)
    return [wheel]


def git_url(source):
    git = ("git", "-C", source, "-c", "user.name=tests", "-c", "user.email=tests@example.invalid")
    for step in (["init"], ["add", "."], ["commit", "-m", "project"]):
        succeed(*git, *step)
    return [f"git+{source.as_uri()}"]


def editable(source):
    return ["--editable", source]


@pytest.mark.parametrize("way", [wheel_from_sdist, git_url, editable])
@pytest.mark.services
def test_the_main_job_runs_from_another_folder(way, source, tmp_path, home):
    environment = tmp_path / "environment"
    succeed(sys.executable, "-m", "venv", "--without-pip", environment)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(environment)}))
    # A plain path: the .pth files there, our own editable install among them, are not read.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = (environment / "bin" / "python", "-m", "pip", "install", "--no-index", "--no-deps")
    succeed(*pip, "--no-build-isolation", "--ignore-installed", *way(source))

    command = environment / "bin" / "npbench"
    where = succeed(environment / "bin" / "python", "-c", "import npbench; print(npbench.__file__)")
    assert where.out.startswith(str(tmp_path))
    assert len(succeed(command, "list", "benchmarks", "--json").json) == 100
    cells = succeed(command, "run", "-b", "gemm", "-f", "onnxruntime", "-p", "tiny", "-r", 1, "--json").json
    assert {(cell["framework"], cell["status"]) for cell in cells} == {("numpy", "ok"), ("onnxruntime", "ok")}
    succeed(command, "plot", "-o", "map.svg")
    assert "gemm" in (home / "map.svg").read_text()
    assert "digits" in succeed(command, "list", "models").out
