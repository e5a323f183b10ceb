"""Each side of a gate imports its own commit's copy of the project's package, however that package is installed.

The package's last commit changes its answer, which a gate finds in one call; one test times a slower commit.
"""

import importlib.machinery
import json
import shutil
import sys
import sysconfig

import pytest
from harness import ROOT, Suite, call, npbench, write

LIBRARY = "def scale(x):\n    return {} * x\n"
REFERENCE = "import mylib\ndef kernel(x, y):\n    y += mylib.scale(x)\n"


class Project:
    def __init__(self, root, package="mylib", suite=".", library=LIBRARY):
        self.root, self.library, self.suite = root, root / package / "__init__.py", Suite(root / suite)
        self.suite.benchmark(reference=REFERENCE)
        write(self.library, library.format(2))
        write(root / ".gitattributes", "* export-ignore\n")
        write(root / ".gitignore", "*.so\n*.npy\n_version.py\ngenerated.py\n.venv\n*.egg-info\nbuild\n")
        self.git("init", "-b", "main")
        self.commit()
        write(self.library, library.format(3))
        self.commit()

    def git(self, *words):
        who = ("-c", "user.name=tests", "-c", "user.email=tests@example.invalid")
        done = call("git", "-C", self.root, *who, *words)
        assert done.code == 0, done.err
        return done.out.strip()

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-m", "a change")

    def gate(self, *words, python=sys.executable):
        return call(
            python, "-P", "-m", "npbench", "gate", *words, "-f", "numpy", "-r", 3, "--json", cwd=self.root
        )

    def install(self, *flags):
        """With pip, into an environment inside the checkout that sees our packages too."""
        write(self.root / "pyproject.toml", '[project]\nname = "mylib"\nversion = "1"\n' + self.layout)
        environment = self.root / ".venv"
        assert call(sys.executable, "-m", "venv", "--without-pip", environment).code == 0
        packages = environment / sysconfig.get_path("purelib", "venv", {"base": "."})
        write(
            packages / "tests.pth",
            "\n".join([str(ROOT), *(one for one in sys.path if "site-packages" in one)]),
        )
        python = environment / "bin" / "python"
        done = call(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", *flags, self.root)
        assert done.code == 0, done.err
        return python

    @property
    def layout(self):
        folder = json.dumps(str(self.library.parent.relative_to(self.root)))
        return f'[tool.setuptools]\npackages = ["mylib"]\npackage-dir = {{ mylib = {folder} }}\n'


def saw_both(done):
    return done.code == 1 and "the answer changed" in done.json[0]["note"]


def test_a_commit_that_slows_the_package_is_slower(tmp_path, home):
    slow = "import time\ndef scale(x):\n    {} == 3 and time.sleep(0.02)\n    return 2 * x\n"
    project = Project(tmp_path / "project", library=slow)
    done = npbench("gate", "HEAD~1", "HEAD", "-f", "numpy", "-r", 1, "--markdown", cwd=project.root)
    assert done.code == 1 and "| slower |" in done.out, done.out + done.err
    assert all(f"commit {project.git('rev-parse', name)[:12]}" in done.out for name in ("HEAD~1", "HEAD"))
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_revisions_and_the_working_tree_of_a_suite_in_a_subfolder(tmp_path, home, monkeypatch):
    project = Project(tmp_path / "project", "python/mylib", "tools/speed")
    monkeypatch.setenv("PYTHONPATH", str(project.root / "python"))
    assert saw_both(project.gate("tools/speed@HEAD~1", "tools/speed@HEAD"))
    assert saw_both(project.gate("main~1", ".", "--suite", "tools/speed"))
    project.git("worktree", "add", "old", "HEAD~1")
    assert saw_both(project.gate("old/tools/speed", "tools/speed"))


def test_packages_installed_inside_the_checkout_serve_both_sides(tmp_path, home, monkeypatch):
    project = Project(tmp_path / "project", library="import dependency\n" + LIBRARY)
    dependency = write(project.root / ".venv/lib/site-packages/dependency.py", "")
    monkeypatch.setenv("PYTHONPATH", str(dependency.parent))
    assert saw_both(project.gate("HEAD~1", "."))


def test_two_folders_without_git(tmp_path, home, monkeypatch):
    project = Project(tmp_path / "new", "src/mylib", "speed")
    shutil.rmtree(project.root / ".git")
    shutil.copytree(project.root, tmp_path / "old")
    write(tmp_path / "old/src/mylib/__init__.py", LIBRARY.format(2))
    write(tmp_path / "old/numpy.py", "raise SystemExit('a script that is named after a library')")
    monkeypatch.setenv("PYTHONPATH", str(project.root / "src"))
    assert saw_both(project.gate("../old/speed", "speed"))


def test_a_submodule_is_at_each_commits_own_revision(tmp_path, home):
    library = Project(tmp_path / "library", ".")
    project = Project(tmp_path / "project", "unused")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "mylib")
    for revision in ("main~1", "main"):
        project.git("-C", "mylib", "checkout", revision)
        project.commit()
    assert saw_both(project.gate("HEAD~1", "HEAD"))


@pytest.mark.services
@pytest.mark.parametrize(("package", "flags"), [("mylib", ["-e"]), ("code/inner", ["-e"]), ("src/mylib", [])])
def test_a_package_that_pip_installed(tmp_path, home, package, flags):
    project = Project(tmp_path / "project", package)
    python = project.install(*flags)
    assert saw_both(project.gate("HEAD~1", ".", python=python))


@pytest.mark.services
def test_an_installed_copy_that_cannot_be_replaced_is_refused(tmp_path, home):
    project = Project(tmp_path / "project", "code/inner")
    assert "pip install -e" in project.gate("HEAD~1", "HEAD", python=project.install()).refusal()


OPTIONAL = "try:\n    from . import {}\nexcept ImportError:\n    pass\n"
EXTENSION = f"fast{importlib.machinery.EXTENSION_SUFFIXES[0]}"


@pytest.mark.parametrize(
    ("start", "file", "told"),
    [
        (OPTIONAL.format("fast"), EXTENSION, "it imports mylib.fast"),
        ("from . import generated\n", "generated.py", "it imports mylib.generated"),
        (
            "open(__path__[0] + '/table.npy').close()\n",
            "table.npy",
            "needs mylib/table.npy, which git does not",
        ),
        (
            "from npbench.suites.importing import *\nimport_file('x', Path('ROOT/mylib/x.py'))\n",
            "x.py",
            "was loaded",
        ),
        ("import loose\n", "../loose.py", "it imports loose"),
        ("from . import _version\n", "_version.py", ""),
        (OPTIONAL.format("added"), "added.py", ""),
    ],
)
def test_a_side_that_cannot_have_its_own_files_is_refused(tmp_path, home, start, file, told):
    root = tmp_path / "project"
    project = Project(root, library=start.replace("ROOT", str(root)) + LIBRARY)
    write(root / "mylib" / file, "")
    done = project.gate("HEAD~1", ".")
    if told:
        assert done.refusal().startswith("HEAD~1 cannot be measured with its own code") and told in done.err
    else:
        assert saw_both(done)


def test_a_file_is_each_sides_own_and_needs_no_suite(tmp_path):
    project = Project(tmp_path / "project", suite="speed")
    source = (
        "import numpy as np, mylib\ndef initialize(): return np.ones(3)\ndef work(x): return mylib.scale(x)\n"
    )
    write(project.root / "tools" / "mine.py", source)
    assert "main has no file tools/mine.py" in project.gate("main", ".", "tools/mine.py:work").refusal()
    assert "lies in neither" in project.gate("main", ".", write(tmp_path / "far.py", source)).refusal()
    project.commit()
    for edited, text in (
        ("tools/mine.py", source.replace("(x)\n", "(-x)\n")),
        ("mylib/__init__.py", LIBRARY.format(4)),
    ):
        write(project.root / edited, text)
        done = project.gate("main", ".", "tools/mine.py:work")
        assert (done.code, [(row["benchmark"], row["verdict"]) for row in done.json]) == (
            1,
            [("mine.work", "changed")],
        )
        project.git("restore", ".")
