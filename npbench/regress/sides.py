"""The two sides of a gate: each a folder, a git revision of one, or a Python interpreter."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from npbench.errors import UsageError
from npbench.measure.launch import Launcher, Started
from npbench.measure.request import KernelRequest
from npbench.measure.user_file import split_script
from npbench.measure.work import Request
from npbench.records import Checkout, Job, Outcome
from npbench.suites import git
from npbench.suites.suite import FOLDERS, open_suite


@dataclass(frozen=True)
class Side:
    name: str
    suites: tuple[str, ...]
    python: str | None = None
    checkout: Checkout | None = None
    commit: str = ""
    edited: bool = False  # It is a working tree, whose files differ from that commit's.
    script: str | None = None  # this side's copy of the user's own FILE.py[:FUNCTION]

    @property
    def has_benchmarks(self) -> bool:
        return any(open_suite(folder).descriptors("benchmark") for folder in self.suites)

    def holds(self, folder: str) -> bool:
        """False for a folder that belongs to another copy of the project."""
        if self.checkout is None:
            return True
        copies = (self.checkout.root, *self.checkout.shared, *self.checkout.others)
        return _innermost(Path(folder), copies) not in self.checkout.others


class SideLauncher(Launcher):
    """Stops the gate as soon as a worker turns out not to have had its own side's files."""

    def run(self, job: Job, started: Started | None = None) -> Outcome:
        outcome = super().run(job, started)
        if job.settings.checkout and outcome.status != "ok":
            cause = (
                outcome.reason
                if outcome.details.get("wrong_code")
                else _lacking(job.settings.checkout, outcome)
            )
            if cause:
                raise UsageError(
                    f"{job.settings.checkout.name} cannot be measured with its own code: {cause}"
                )
        return outcome


@dataclass(frozen=True)
class _Source:
    """What a side's name stands for, before anything is checked out."""

    name: str
    folder: Path | None = None
    commit: str = ""  # if a revision was named
    python: str | None = None


def resolve(names: tuple[str, str], request: Request, scratch: Path) -> tuple[Side, Side]:
    """A revision is written `FOLDER@REV`, or plain `REV` for one of the last of `suites` or the current folder."""
    suites = request.suites
    script = request.script if isinstance(request, KernelRequest) else None
    base, new = (_source(name, suites) for name in names)
    if request.files and not script and not (base.python and new.python):
        raise UsageError(
            f"{request.files[0]} would be the same on both sides; with a manifest, name two interpreters"
        )
    projects = [_project(base, new), _project(new, base)]
    roots = [
        scratch.resolve() / str(number) / project.name if project and source.commit else project
        for number, (source, project) in enumerate(zip((base, new), projects, strict=True))
    ]
    copies = {path for path in (*projects, *roots) if path}
    copies |= {tree for project in projects if project for tree in _worktrees(project)}
    first, second = (
        _side(source, project, root, copies, suites, script)
        if project and root
        else Side(source.name, suites, source.python, script=script)
        for source, project, root in zip((base, new), projects, roots, strict=True)
    )
    return first, second


def _source(name: str, suites: tuple[str, ...]) -> _Source:
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        return _Source(name, _suite_in(Path(path).resolve(), suites))
    folder, at, revision = path.partition("@")
    if not (at and os.path.isdir(folder)):
        folder, revision = os.path.expanduser(suites[-1]) if suites else ".", name
    if commit := git.ask(
        folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    ):
        return _Source(name, Path(folder).resolve(), commit)
    if python := shutil.which(path):  # Not resolved: a link is what makes it an environment's.
        return _Source(name, python=os.path.abspath(python))
    raise UsageError(f'"{name}" is not a suite folder, a Python interpreter, or a git revision of {folder}')


def _suite_in(folder: Path, suites: tuple[str, ...]) -> Path:
    """With `--suite speed`, the side `.` stands for `./speed`, as a revision does for its own `speed`."""
    if not suites or _is_suite(folder):
        return folder
    inner = (folder / os.path.expanduser(suites[-1])).resolve()
    return inner if inner.is_dir() and inner.is_relative_to(folder) else folder


def _project(source: _Source, other: _Source) -> Path | None:
    """The root of the project that a side's suite is part of: as a rule, that of its repository."""
    if (folder := source.folder) is None:
        return None
    top = git.ask(folder, "rev-parse", "--show-toplevel")
    if source.commit:
        return Path(top or folder)
    beside = other.folder or folder
    if top and (beside == folder or git.ask(beside, "rev-parse", "--show-toplevel") != top):
        return Path(top)
    while folder != beside and folder.name == beside.name:  # For old/suite and new/suite, old and new.
        folder, beside = folder.parent, beside.parent
    return folder


def _worktrees(project: Path) -> list[Path]:
    """An editable install may point to any of them."""
    listed = re.findall("^worktree (.*)", git.ask(project, "worktree", "list", "--porcelain"), re.MULTILINE)
    trees = [Path(tree).resolve() for tree in listed]
    return trees if project in trees else []


def _side(
    source: _Source, project: Path, root: Path, copies: set[Path], suites: tuple[str, ...], script: str | None
) -> Side:
    assert source.folder is not None
    suite = root / source.folder.relative_to(project)
    if source.commit:
        git.export(project, source.commit, root)
    if script:
        script = _own_script(source, root, copies, script)
    elif source.commit:
        try:
            open_suite(suite)
        except UsageError as error:
            raise UsageError(f"{source.name}: {str(error).replace(str(root), str(project))}") from None
    given, shared = [], []
    for folder in (Path(one).expanduser().resolve() for one in suites):
        copy = _innermost(folder, tuple(map(str, copies)))
        if copy and (twin := root / folder.relative_to(copy)).is_dir():
            folder = twin
        elif copy:
            shared.append(str(folder))
        given += [str(folder)] * (folder != suite)
    # A file needs no suite around it.
    given += [str(suite)] * (not script or _is_suite(suite))
    start = Path(split_script(script)[0]).parent if script else suite
    others = tuple(sorted(map(str, copies - {root})))
    return Side(
        source.name,
        tuple(given),
        checkout=Checkout(source.name, str(root), str(start), others, tuple(shared)),
        commit=source.commit or git.ask(root, "rev-parse", "--verify", "--quiet", "HEAD"),
        edited=not source.commit
        and bool(git.ask(root, "--no-optional-locks", "status", "--porcelain", "-uno")),
        script=script,
    )


def _own_script(source: _Source, root: Path, copies: set[Path], script: str) -> str:
    file, function = split_script(script)
    path = Path(file).resolve()
    if not (copy := _innermost(path, tuple(map(str, copies)))):
        raise UsageError(f"{file} would be the same on both sides, since it lies in neither")
    if not (twin := root / path.relative_to(copy)).is_file():
        raise UsageError(f"{source.name} has no file {path.relative_to(copy)}")
    return f"{twin}:{function}" if function else str(twin)


def _is_suite(folder: Path) -> bool:
    return any((folder / part).exists() for part in (*FOLDERS.values(), "suite.json"))


def _innermost(path: Path, folders: tuple[str, ...]) -> str:
    return max((folder for folder in folders if path.is_relative_to(folder)), key=len, default="")


def _lacking(checkout: Checkout, outcome: Outcome) -> str:
    """A library or data file that a worker did not find, because only a working tree has it."""
    for name in re.findall(
        re.escape(checkout.root) + r"/([^\s'\":,]+)", f"{outcome.reason} {outcome.output}"
    ):
        for other in checkout.others:
            elsewhere = os.path.exists(os.path.join(other, name)) and not os.path.exists(
                f"{checkout.root}/{name}"
            )
            if elsewhere and git.ask(other, "ls-files", "--others", "--", name):
                return (
                    f"it needs {name}, which git does not hold; commit that file, or make a folder of each commit "
                    "with `git worktree add`, put the file in both, and gate the two folders"
                )
    return ""
