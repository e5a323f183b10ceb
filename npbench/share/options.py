"""The options of `serve`, `push` and `import`."""

from dataclasses import dataclass

from npbench.arguments import Names, PathLike, Paths
from npbench.options import NAMES, DatabaseOption, option, required


@dataclass(frozen=True, kw_only=True)
class ServeOptions(DatabaseOption):
    host: str = option("127.0.0.1", "--host", "the address to listen on (default: 127.0.0.1)")
    port: int = option(8000, "--port", "0 takes a free one (default: 8000)", type=int, metavar="N")
    names: Names | None = option(
        None, "--name", "a host name under which a proxy passes requests on", **NAMES
    )
    certificate: PathLike | None = option(
        None, "--certificate", "a PEM file with a certificate and its key, to serve HTTPS", metavar="FILE"
    )
    max_upload: float = option(
        100.0, "--max-upload", "the largest push (default: 100)", type=float, metavar="MB"
    )
    unredacted: bool = option(False, "--unredacted", "show absolute paths, hosts' names and workers' output")


@dataclass(frozen=True)
class _Address:
    url: str = required("URL", "where `npbench serve` listens, or Dana")


@dataclass(frozen=True, kw_only=True)
class PushOptions(DatabaseOption, _Address):
    runs: Names | None = option(
        None, "--run", "ids, labels or `last` (default: all)", nargs="+", action="extend", metavar="RUN"
    )
    dana: str | None = option(None, "--dana", "feed this project of a Dana server", metavar="PROJECT")
    allow_http: bool = option(False, "--allow-http", "send the token unencrypted to another machine")


@dataclass(frozen=True)
class _Files:
    files: Paths = required("FILE", "the JSON of Google Benchmark or of pytest-benchmark", nargs="+")


@dataclass(frozen=True, kw_only=True)
class ImportOptions(DatabaseOption, _Files):
    machine: str | None = option(
        None, "--machine", "the device (default: a fingerprint of the file's hardware)", metavar="NAME"
    )
    framework: str | None = option(
        None, "-f --framework", "what was measured (default: native, or python)", metavar="NAME"
    )
    label: str | None = option(None, "--label", "a name to find the run by", metavar="TEXT")
    commit: str | None = option(None, "--commit", "the commit that was measured", metavar="HASH")
    date: str | None = option(None, "--date", "`now` or an ISO date, in place of the file's")
    together: bool = option(False, "--together", "make one run of all the files")
