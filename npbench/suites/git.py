"""Fetching a suite or a commit's files from a git repository, and leaving the URL's credentials nowhere."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from npbench.errors import UsageError

_URL = re.compile(
    r"(?P<scheme>[A-Za-z][\w+.-]*://)(?:(?P<user>[^/]*)@)?(?P<host>[^/?]*)(?P<path>.*)", re.DOTALL
)
_SCP = re.compile(r"(?P<start>[\w.-]+@[\w.-]+:|[\w-]+\.[\w.-]+:)(?P<path>.+)")
# A hook that runs us has these set for its own repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


@dataclass(frozen=True)
class Remote:
    url: str = field(repr=False)
    public: str  # the same without credentials
    revision: str = ""

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """From `URL[@REV]`, or from a local repository that is bare or has a `@REV`; None for anything else."""
        if url := _URL.fullmatch(text.removeprefix("git+")):
            if re.search(r":(?!\d*$)[^\]]*$", url["host"]):  # Perhaps half a password, so it is not repeated.
                raise UsageError('the URL has a port that is no number; in a password, write "/" as %2F')
            path, revision = _split(url["path"], local=url["scheme"] == "file://")
            login = f"{url['user']}@" if url["user"] else ""
            # An SSH user name is no secret, and is needed again.
            kept = f"{url['user'].partition(':')[0]}@" if login and "ssh" in url["scheme"] else ""
            public = f"{url['scheme']}{kept}{url['host']}{path.partition('?')[0]}"
            return cls(f"{url['scheme']}{login}{url['host']}{path}", public, revision)
        if not os.path.exists(text) and (short := _SCP.fullmatch(text)):
            path, revision = _split(short["path"], local=False)
            return cls(short["start"] + path, short["start"] + path, revision)
        path, revision = _split(os.path.expanduser(text), local=True)
        bare = os.path.isfile(os.path.join(path, "HEAD")) and os.path.isdir(os.path.join(path, "objects"))
        if bare or (revision and os.path.exists(os.path.join(path, ".git"))):
            return cls(os.path.realpath(path), os.path.realpath(path), revision)
        return None

    @property
    def name(self) -> str:
        return unquote(re.split("[/:]", self.public.rstrip("/").removesuffix(".git").rstrip("/"))[-1])

    def clone(self, folder: Path) -> str:
        """Check the revision out in a new folder, and return its commit."""
        if shutil.which("git") is None:
            raise UsageError(f"{self.public}: git is not on PATH; install it, or add a folder")
        # No reflog: it would quote the URL.
        self._git(
            "clone",
            "--quiet",
            "--no-checkout",
            "-c",
            "core.logAllRefUpdates=false",
            "--",
            self.url,
            str(folder),
        )
        inside = ("-C", str(folder))
        self._git(*inside, "config", "remote.origin.url", self.public)
        for name in (self.revision, f"origin/{self.revision}") if self.revision else ("HEAD",):
            wanted = ("--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
            if commit := self._git(*inside, "rev-parse", *wanted, check=False):
                self._git(*inside, "checkout", "--quiet", "--detach", commit)
                return commit
        if self.revision:
            raise UsageError(f'{self.public}: has no branch, tag or commit "{self.revision}"')
        raise UsageError(f"{self.public}: has no commit on its default branch; name another with @BRANCH")

    def _git(self, *arguments: str, check: bool = True) -> str:
        done = _git(*arguments)
        if done.returncode and check:
            lines = [line for line in done.stderr.splitlines() if line.strip()] or ["it gave no reason"]
            cause = next((line for line in lines if line.startswith(("fatal:", "ssh:", "error:"))), lines[-1])
            raise UsageError(
                f"{self.public}: git failed: {self._without_secrets(cause.removeprefix('fatal: '))}"
            )
        return done.stdout.strip()

    def _without_secrets(self, text: str) -> str:
        """Git quotes URLs whole or in parts, as they were typed or decoded."""
        if url := _URL.fullmatch(self.url):
            user, query = url["user"] or "", url["path"].partition("?")[2]
            secrets = {user, query, *user.split(":", 1)} if self.url != self.public else set()
            for secret in sorted((secrets | set(map(unquote, secrets))) - {""}, key=len, reverse=True):
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", text)
        return text


def has_edits(clone: Path, commit: str) -> bool:
    """Whether a clone has changed files, new ones, or commits since the one that was checked out."""
    if not (shutil.which("git") and (clone / ".git").exists()):
        return False
    changed = _git("-C", str(clone), "status", "--porcelain", "--untracked-files=all", "--", ":!*.pyc").stdout
    head = _git("-C", str(clone), "rev-parse", "--verify", "--quiet", "HEAD").stdout.strip()
    return bool(changed or (head and commit and head != commit))


def ask(folder: str | Path, *arguments: str) -> str:
    """What git prints in a folder; nothing if it fails, or is not installed."""
    if shutil.which("git") is None:
        return ""
    done = _git("-C", str(folder), *arguments)
    return "" if done.returncode else done.stdout.removesuffix("\n")


def export(repository: Path, commit: str, target: Path) -> None:
    """Write the files of a commit, and of the submodules that are cloned, to a folder. The repository is only read.

    Unlike `git archive`, this keeps the files that are marked `export-ignore`.
    """
    target.mkdir(parents=True, exist_ok=True)
    store = ask(repository, "rev-parse", "--absolute-git-dir")
    start = ("-C", str(target), f"--git-dir={store}", "--work-tree=.", "-c", "core.splitIndex=false")
    with tempfile.TemporaryDirectory() as folder:
        for step in (("read-tree", commit), ("checkout-index", "--all"), ("ls-files", "--stage", "-z")):
            done = _git(*start, *step, GIT_INDEX_FILE=os.path.join(folder, "index"))
            if done.returncode:
                raise UsageError(f"{repository}: git cannot check out {commit[:12]}: {done.stderr.strip()}")
    for pinned, path in re.findall(r"(?:^|\0)160000 (\w+) \d\t([^\0]+)", done.stdout):
        if (repository / path / ".git").exists():
            export(repository / path, pinned, target / path)


def _git(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    env = {name: value for name, value in os.environ.items() if name not in _INHERITED} | variables
    return subprocess.run(["git", *arguments], env=env, capture_output=True, text=True, errors="replace")


def _split(path: str, local: bool) -> tuple[str, str]:
    """A path and its revision. A folder's name may have an `@` too, and so may the start of a URL's part."""
    before, at, after = path.rpartition("@")
    in_name = os.path.exists(unquote(path)) if local else before.endswith("/") and "/" in after
    return (before, after) if at and not in_name else (path, "")
