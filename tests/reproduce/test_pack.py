"""Packing a run, and replaying the archive when its folder is gone."""

import importlib.metadata
import shutil
import sqlite3
import stat
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest
from harness import Suite, call, write
from replays import WRONG, command, measure, turns

import npbench
from npbench.compat.runs import ScriptOptions, run_like_npbench
from npbench.reproduce import packed_run

LOADS_DATA = """
    from pathlib import Path
    import numpy as np
    from npbench.benchmarks.shared.sizes import WIDTH

    def initialize(N):
        x = np.full((N, WIDTH), np.loadtxt(Path(__file__).with_name("level.txt")))
        return x, x + 1
"""


def contents(archive):
    with zipfile.ZipFile(archive) as packed:
        return {name.partition("/")[2]: packed.read(name) for name in packed.namelist()}


def move_to_a_new_folder(tmp_path, monkeypatch, *gone):
    for folder in gone:
        shutil.rmtree(folder)
    (tmp_path / "new").mkdir()
    monkeypatch.chdir(tmp_path / "new")


def test_an_archive_holds_one_run_and_no_secret_and_replays_without_its_suites(suite, tmp_path, monkeypatch):
    suite.benchmark(initialiser=LOADS_DATA, source="https://me:hunter2@example.invalid/paper")
    write(suite.kernels / "shared" / "sizes.py", "WIDTH = 4\n")
    write(suite.kernels / "axpy" / "level.txt", "1.5\n")
    for name in (".env", ".git/config", "credentials.json", "secrets.py", "old.db", "key.pem"):
        write(suite.kernels / "axpy" / name, "hunter2")
    (suite.kernels / "axpy" / "linked.txt").symlink_to(write(tmp_path / "private.txt", "hunter2"))
    column = Suite(tmp_path / "column")
    write(column.root / "suite.json", '{"extends": ["lab"]}')
    write(
        column.root / "own.py",
        "from npbench import Framework\nimport beside\n\nclass Own(Framework):\n    pass\n",
    )
    write(column.root / "beside.py", "import os\nassert os.environ['OWN_MODE'] == 'fast'\n")
    column.framework(
        "own", env={"OWN_MODE": "fast", "OWN_TOKEN": "hunter2", "OWN": "hunter2-a"}, **{"class": "own.py:Own"}
    )
    column.port(postfix="own")
    column.port("loud", "import os\nraise ValueError(os.environ.get('OWN'))\n", postfix="own")
    run = npbench.run(frameworks="own", suites=[suite.root, column.root], repeat=2).attrs["run"]
    order = turns(run)
    measure(suite, frameworks="numpy")

    packed = npbench.pack(run, tmp_path / "paper.zip")
    files = contents(packed["archive"])
    assert not [name for name, content in files.items() if b"hunter2" in content]
    assert "OWN_TOKEN" in packed["notes"][-1] + packed["notes"][-2] and b"runs its code" in files["README.md"]
    pinned = files["requirements.txt"].decode().splitlines()
    assert f"pandas=={importlib.metadata.version('pandas')}" in pinned
    assert not [line for line in pinned if line.startswith(("pytest", "torch"))]
    (tmp_path / "results.db").write_bytes(files["results.db"])
    with sqlite3.connect(tmp_path / "results.db") as db:
        assert db.execute("SELECT id FROM runs").fetchall() == [(run,)]
        assert db.execute("SELECT sum(json_array_length(samples_ns)) FROM trials").fetchone() == (4,)

    move_to_a_new_folder(tmp_path, monkeypatch, suite.root, column.root)
    table = npbench.replay(packed["archive"])
    assert "3 of 3 cells kept the status that they had in the original run" in table.attrs["notes"]
    assert turns(table.attrs["run"]) == order
    changed = [one["name"] for one in table.attrs["differences"] if one["kind"] == "source"]
    assert changed == ["lab/benchmarks/axpy/linked.txt"]


def test_an_archive_names_no_folder_and_no_host_and_holds_no_output(suite, tmp_path, monkeypatch):
    monkeypatch.setattr("platform.node", lambda: "anns-laptop")
    suite.port("", "print('said' + 'aloud')\nraise ValueError(__file__)\n")
    cells = npbench.run("axpy", "toy", suites=suite.root, repeat=1, machine="desk")
    assert "saidaloud" in cells.output[1] and str(tmp_path) in cells.reason[1]
    archive = npbench.pack(output=tmp_path / "paper.zip")["archive"]
    for private in (str(tmp_path), "anns-laptop", "saidaloud"):
        assert not [name for name, content in contents(archive).items() if private.encode() in content]
    assert set(npbench.results(npbench.replay(archive).attrs["run"]).machine) == {"desk"}


def test_a_script_is_packed_with_what_it_imports_and_opens_and_nothing_else(
    home, tmp_path, monkeypatch, capsys
):
    write(home / "diary.txt", "private")
    write(home / "data" / "x.txt", "1 2 3\n")
    write(home / "neighbour.py", "SCALE = 2\n")
    write(
        home / "mine.py",
        """
        import numpy as np
        from neighbour import SCALE

        def initialize():
            return np.loadtxt("data/x.txt")

        def kernel(x):
            return SCALE * x
        """,
    )
    npbench.run("gemm", "numpy", file="mine.py", preset="tiny", repeat=2)
    assert command(capsys, "pack", "last", "-o", tmp_path / "mine.tar.gz").code == 0
    with tarfile.open(tmp_path / "mine.tar.gz") as tar:
        names = {name.split("/", 3)[3] for name in tar.getnames() if "/sources/" in name}
    assert {name for name in names if not name.startswith("builtin/")} == {
        *("script/mine.py", "script/neighbour.py", "script/data/x.txt")
    }
    assert "builtin/benchmarks/linalg/gemm/gemm_numpy.py" in names

    move_to_a_new_folder(tmp_path, monkeypatch, home)
    done = command(capsys, "replay", tmp_path / "mine.tar.gz", "--json")
    assert (done.code, {row["benchmark"] for row in done.json}) == (0, {"mine", "gemm"})
    assert "runs its code" in done.err and "  source " not in done.err


@pytest.mark.services
def test_an_added_suite_and_an_npbench_checkout_are_packed(suite, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NPBENCH_HOME", str(tmp_path / "data"))
    assert command(capsys, "suite", "add", suite.root).code == 0
    suite.port()
    checkout = Suite(tmp_path / "checkout", kernels="npbench/benchmarks")
    checkout.benchmark("theirs")
    checkout.framework("own", **{"class": "Own"})
    checkout.port(benchmark="theirs", postfix="own")
    source = "from npbench.infrastructure import Framework\n\nclass Own(Framework):\n    pass\n"
    write(checkout.root / "npbench" / "infrastructure" / "own.py", source)
    run = npbench.run(["axpy", "theirs"], ["toy", "own"], suites=checkout.root, repeat=2).attrs["run"]
    order, archive = turns(run), npbench.pack()["archive"]

    move_to_a_new_folder(tmp_path, monkeypatch, suite.root, checkout.root, tmp_path / "data")
    table = npbench.replay(archive)
    assert turns(table.attrs["run"]) == order and len(table) == 4 and not table.attrs["failed"]


@pytest.mark.services
def test_a_run_of_a_model_replays_with_its_settings_file(home, tmp_path, monkeypatch):
    conf = write(home / "conf" / "user.conf", "*.*.min_duration = 100\n")
    npbench.infer("digits", "onnxruntime", user_conf=conf)
    archive = npbench.pack(output=tmp_path / "model.zip")["archive"]
    move_to_a_new_folder(tmp_path, monkeypatch, home)
    (row,) = npbench.replay(archive).itertuples()
    assert (row.benchmark, row.mode) == ("digits", "infer") and row.ratio > 0


def test_a_changed_file_comes_from_the_database_or_stops_the_packing(suite, home, capsys):
    port = suite.port()
    then = port.read_bytes()
    measure(suite)
    suite.port(source=WRONG)
    files = contents(npbench.pack(output="a.zip")["archive"])
    assert [content for name, content in files.items() if name.endswith("axpy_toy.py")] == [then]

    write(suite.kernels / "axpy" / "axpy.py", LOADS_DATA)
    assert "axpy.py: changed or gone" in command(capsys, "pack", "last", "-o", "a.zip").refusal()
    assert contents("a.zip") == files
    assert "not named like an archive" in command(capsys, "pack", "last", "-o", "npbench.db").refusal()
    assert "does not exist" in command(capsys, "pack", "last", "-o", "no/a.zip").refusal()


@pytest.mark.services
def test_another_interpreter_is_recorded_pinned_and_can_be_replaced(suite, tmp_path, capsys):
    environment = tmp_path / "other"
    assert call(sys.executable, "-m", "venv", "--without-pip", environment).code == 0
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(environment)}))
    for path in Path(sysconfig.get_path("purelib")).glob("numpy*"):
        (packages / path.name).symlink_to(path)
    write(packages / "Own_Build-1.dist-info" / "METADATA", "Name: Own_Build\nVersion: 1.0+cpu\n")
    suite.framework(python=str(environment / "bin" / "python"))
    suite.port()
    measure(suite)
    pinned = contents(npbench.pack(output="a.zip")["archive"])["requirements-toy.txt"].decode()
    assert f"numpy=={importlib.metadata.version('numpy')}\nown-build==1.0  #" in pinned

    write(packages / "Own_Build-1.dist-info" / "METADATA", "Name: Own_Build\nVersion: 2.0\n")
    moved = environment.rename(tmp_path / "moved")
    done = command(capsys, "replay", "a.zip", "--dry-run")
    assert "toy's own interpreter: gone; name one with --python toy=PATH" in done.out
    done = command(capsys, "replay", "a.zip", "--python", f"toy={moved}/bin/python")
    assert done.code == 0 and "package own-build (for toy): 1.0+cpu → 2.0" in done.out
    assert "own interpreter" not in done.out


def test_names_of_archives_and_folders_mean_what_they_say(suite, home, capsys):
    run = measure(suite, frameworks="numpy", label="out")
    assert "does not write this format" in command(capsys, "pack", run, "-o", "a.tar.xz").refusal()
    assert "is a folder" in command(capsys, "pack", run, "-o", "new/").refusal()
    shutil.unpack_archive(npbench.pack(run, "a.zip")["archive"], "unzipped")
    write(home / "out" / "results.db", "")
    for name in ("unzipped", "out"):
        assert npbench.replay(name, dry_run=True).attrs["replayed"] == run


def zipped(path, *names, mode=stat.S_IFREG):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = mode << 16
            archive.writestr(entry, "text")


def tarred(path, name, **fields):
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    with tarfile.open(path, "w:gz") as archive:
        archive.fileobj.write(entry.tobuf(tarfile.GNU_FORMAT))  # A header alone may claim anything.


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: zipped(path, "results.db", "a/../../../../../../escaped"), "leads out of its folder"),
        (lambda path: zipped(path, str(path.with_name("escaped"))), "leads out of its folder"),
        (lambda path: zipped(path, "link", mode=stat.S_IFLNK), "is a link"),
        (lambda path: zipped(path, *(f"{n}/" for n in range(packed_run.LIMITS.files + 1))), "too large"),
        (lambda path: zipped(path, "a/" * 2000 + "b"), "deep"),
        (lambda path: zipped(path, "a", "a/b"), "cannot be unpacked"),
        (lambda path: zipped(path, "notes.txt"), "holds no results.db"),
        (lambda path: zipped(path, "results.db", "sources/a"), "not a database"),
        (lambda path: tarred(path, "../escaped"), "leads out of its folder"),
        (lambda path: tarred(path, "link", type=tarfile.SYMTYPE, linkname="/"), "is a link"),
        (lambda path: tarred(path, "huge", size=packed_run.LIMITS.size + 1), "too large"),
        (lambda path: tarred(path, "name", type=tarfile.GNUTYPE_LONGNAME, size=2**33), "too large"),
        (lambda path: path.write_bytes(b"PK\3\4 cut short"), "not a whole zip or tar"),
        (lambda path: path.write_bytes(b""), "not a whole zip or tar"),
        (lambda path: None, "No such file"),
    ],
)
def test_a_bad_archive_is_refused_and_leaves_nothing(make, cause, home, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NPBENCH_CACHE", str(tmp_path / "cache"))
    make(home / "bad.zip")
    assert cause in command(capsys, "replay", "bad.zip").refusal()
    assert not [*tmp_path.rglob("escaped"), *tmp_path.rglob("npbench.db"), *tmp_path.rglob("link")]


@pytest.mark.downloads
def test_the_readme_of_an_archive_works_in_a_new_environment(suite, tmp_path, monkeypatch):
    suite.port()
    measure(suite, benchmarks=["axpy", "gemm"], preset="tiny")
    shutil.unpack_archive(npbench.pack()["archive"], tmp_path / "unpacked")
    shutil.rmtree(suite.root)
    (folder,) = (tmp_path / "unpacked").iterdir()
    commands = (folder / "README.md").read_text().split("```")[1].removeprefix("sh")
    done = call("sh", "-ec", commands, cwd=folder)
    assert done.code == 0 and "4 of 4 cells kept" in done.err, done.out + done.err


def test_pack_says_when_the_baseline_was_another_runs(suite):
    suite.port()
    for framework in ("numpy", "toy"):
        run_like_npbench(ScriptOptions("axpy", framework, preset="tiny", repeat=1, suites=suite.root))
        assert any("another run's" in note for note in npbench.pack()["notes"]) == (framework == "toy")


def test_an_archive_of_the_first_release_still_replays(home):
    """It is as that release packed it, but without the wheel and with fewer packages listed."""
    table = npbench.replay(Path(__file__).with_name("format3.zip"))
    assert table.attrs["replayed"] == "8ef6938de4b4" and set(table.framework) == {"numpy", "numba"}
    assert list(npbench.results().status) == ["ok", "ok"]
    assert not [one for one in table.attrs["differences"] if one["name"].startswith("suite/")]
