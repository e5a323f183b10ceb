"""What is missing, the command that gets it, and environments of a framework's own."""

import shlex
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, call, write
from packaging.requirements import Requirement

import npbench
from npbench.suites import requirements
from npbench.suites.catalog import Catalog

PORT = "import tinyfw\n\ndef kernel(x, y):\n    y += tinyfw.TWO * x\n"


def wheel(folder, name, version, files):
    about = f"{name}-{version}.dist-info"
    files = files | {
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)


@pytest.fixture
def index(tmp_path, monkeypatch):
    """All that pip can reach: a tiny framework, and a wheel that lends our NumPy."""
    folder, lent = tmp_path / "wheels", tmp_path / "lent"
    for made in (folder, lent):
        made.mkdir()
    for part in Path(np.__file__).parent.parent.glob("numpy*"):
        (lent / part.name).symlink_to(part)
    wheel(folder, "numpy", np.__version__, {"lent.pth": str(lent)})
    wheel(folder, "threadpoolctl", "0", {})
    wheel(folder, "tinyfw", "1.0", {"tinyfw.py": "TWO = 2"})
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


def row(cli, suite, name="toy"):
    (found,) = cli("doctor", "--suite", suite.root, "-f", name, "--json").json["frameworks"]
    return found


def program(folder, name, script="exit 0"):
    write(folder / name, f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_the_fix_names_the_interpreter_and_every_missing_package(cli, suite):
    suite.framework(requires=["tinyfw>=1", "absent | packaging", "other", "never; python_version < '3'"])
    found = row(cli, suite)
    assert (found["status"], found["reason"]) == (
        "unavailable",
        "tinyfw is not installed; other is not installed",
    )
    assert shlex.split(found["fix"]) == [sys.executable, "-m", "pip", "install", "tinyfw>=1", "other"]


def test_a_clash_is_not_mended_in_our_own_environment(cli, suite):
    suite.framework(requires=["numpy<2"])
    assert row(cli, suite)["fix"] == f"npbench doctor --install toy --suite {suite.root}"


def test_a_classs_advice_becomes_a_command_for_its_interpreter(cli, suite):
    source = """
        from npbench import Framework, Unavailable

        class Toy(Framework):
            def prepare(self):
                raise Unavailable("it is absent; pip install 'npbench[pythran]'")
    """
    write(suite.root / "toy.py", source)
    suite.framework(**{"class": "toy.py:Toy"})
    found = row(cli, suite)
    assert found["reason"] == "it is absent"
    assert shlex.split(found["fix"])[:5] == [sys.executable, "-m", "pip", "install", "pythran>=0.18"]


def test_requirements_that_are_none_are_a_bad_file(cli, suite):
    suite.framework(requires=["--index-url=x"])
    assert '"requires": should be like' in cli("doctor", "--install", "toy", "--suite", suite.root).refusal()


def test_compilers_blas_and_gpus_are_detected(cli, suite, tmp_path, monkeypatch):
    tools = tmp_path / "tools"
    for name in ("sh", "rm"):
        program(tools, name, f'exec /bin/{name} "$@"')
    program(tools, "dnf")
    monkeypatch.setenv("PATH", str(tools))
    for name in ("CC", "CXX", "MKLROOT"):
        monkeypatch.delenv(name, raising=False)
    needs = ["system:c++", "system:blas", "system:cuda", "system:mytool"]
    suite.framework(requires=["fw-cuda13x | fw-cuda12x", *needs])
    found = row(cli, suite)
    assert all(word in found["reason"] for word in ("C++ compiler", "BLAS", "CUDA device", "mytool"))
    assert "fw-cuda13x" in found["fix"] and found["fix"].endswith("dnf install -y gcc-c++ openblas-devel")

    program(tools, "g++", "echo g++ 9.8.7")
    program(tools, "mytool")
    program(tools, "nvidia-smi", '[ "$1" ] && echo H100 || echo "CUDA Version: 12.4"')
    report = cli("doctor", "--suite", suite.root, "-f", "toy", "--json").json
    assert report["frameworks"][0]["fix"].endswith("pip install fw-cuda12x")
    assert [report["machine"][key] for key in ("compilers", "gpus")] == [["g++ 9.8.7"], ["H100"]]


def test_the_built_in_requires_agree_with_the_extras():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    texts = [*project["dependencies"], *sum(project["optional-dependencies"].values(), [])]
    for spec in Catalog().frameworks().specs:
        assert (packages := requirements.parse(spec.info).packages)
        assert {choices[0] for choices in packages} <= set(map(Requirement, texts)), spec.name


def test_an_installed_framework_runs_in_its_own_environment(cli, suite, index, data):
    suite.framework(requires=["tinyfw==1.0"])
    suite.port(source=PORT)
    (found,) = cli("doctor", "--install", "toy", "--suite", suite.root, "--json").json["frameworks"]
    assert found["status"] == "ok" and Path(found["python"]).is_relative_to(data)
    assert list(npbench.run("axpy", "toy", repeat=1, suites=suite.root).status) == ["ok", "ok"]
    suite.framework(requires=["tinyfw==2.0"])
    assert "python" not in Catalog([suite.root]).framework("toy").info
    assert cli("doctor", "--uninstall", "toy", "--suite", suite.root).code == 0
    assert not Path(found["python"]).exists()


@pytest.mark.services
def test_the_descriptors_python_is_made_and_a_failed_install_changes_nothing(cli, suite, index):
    python = suite.root / "envs" / "toy" / "bin" / "python"
    install = ("doctor", "--install", "toy", "--suite", suite.root)
    suite.framework(requires=["tinyfw==2.0"], python="envs/toy/bin/python")
    assert row(cli, suite)["fix"] == shlex.join(["npbench", *map(str, install)])
    assert "tinyfw==2.0" in cli(*install).refusal() and not (suite.root / "envs").exists()

    wheel(index, "tinyfw", "2.0", {"tinyfw.py": "TWO = 2"})
    assert cli(*install).code == 0
    suite.framework(requires=["tinyfw==2.0", "later"], python="envs/toy/bin/python")
    assert "later" in cli(*install).refusal() and call(python, "-c", "import tinyfw").code == 0

    wheel(index, "later", "1", {})
    assert call("sh", "-c", row(cli, suite)["fix"]).code == 0
    assert row(cli, suite)["status"] == "ok"


@pytest.mark.parametrize(
    ("keys", "name", "message"),
    [
        ({}, "toy", "nothing to install"),
        ({}, "numpy", "the baseline"),
        ({}, "tyo", "unknown framework"),
        ({"python": "python3.99"}, "toy", "install that Python"),
    ],
)
def test_what_cannot_be_installed_is_refused(cli, suite, data, keys, name, message):
    suite.framework(**keys)
    assert message in cli("doctor", "--install", name, "--suite", suite.root).refusal()
    assert not data.exists()


@pytest.mark.downloads
def test_dace_1_with_numpy_1_shares_a_heatmap_with_numpy_2(cli, home):
    assert cli("suite", "add", ROOT / "examples" / "dace1").code == 0
    assert cli("doctor", "--install", "dace1").code == 0
    cells = npbench.run("gemm", "dace1", preset="tiny", repeat=3).set_index("framework")
    assert set(cells.status) == {"ok"} and cells.speedup["dace1"] > 0
    assert (cells.version["dace1"][:2], cells.version["numpy"][:2]) == ("1.", "2.")
    npbench.plot("map.svg")
    assert "DaCe 1" in (home / "map.svg").read_text()
