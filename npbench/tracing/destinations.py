"""Where a trace goes, checked before anything runs. No message repeats a URL: it may hold credentials."""

import os
import re
from typing import Protocol
from urllib.parse import urlsplit

from npbench.errors import UsageError
from npbench.spans.recorder import Span
from npbench.tracing.chrome import ChromeFile

DEFAULT_FILE = "npbench-trace.json"

_PATHS = {"otlp": "/v1/traces", "zipkin": "/api/v2/spans"}
_ZIPKIN_PORT = 9411
_EXAMPLE = "http://localhost:4318"


class Destination(Protocol):
    def export(self, spans: list[Span]) -> str:
        """One line that says where the spans went, or why they did not."""


def choose(to: str | os.PathLike[str] | None, protocol: str | None) -> Destination:
    target = DEFAULT_FILE if to is None else os.fspath(to)
    if protocol is not None and protocol.lower() not in _PATHS:
        raise UsageError(f'--trace_protocol: unknown protocol "{protocol}"; use {" or ".join(_PATHS)}')
    if "://" in target:
        return _collector(target.strip(), protocol and protocol.lower())
    if protocol is not None:
        raise UsageError(f"--trace_protocol needs a collector's URL, as in --trace_to {_EXAMPLE}")
    if not target.lower().endswith(".json"):  # which also keeps a slip from overwriting the database
        raise UsageError(
            f"--trace_to: give a file that ends in .json, or a collector's URL such as {_EXAMPLE}"
        )
    return ChromeFile(target)


def _collector(url: str, protocol: str | None) -> Destination:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        sound = False
    # An `@` after the host is a password's unescaped `/`, `?` or `#`, and the "host" a piece of the credentials.
    if (
        not sound
        or not re.fullmatch(r"[\w.:%-]+", parts.hostname or "")
        or url.count("@") > parts.netloc.count("@")
    ):
        raise UsageError(
            f"--trace_to: the URL is not of the form http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH], as {_EXAMPLE} is; "
            "percent-encode any / ? # or @ in a password"
        )
    path = parts.path.rstrip("/")
    if protocol is None:
        zipkin = path.endswith(_PATHS["zipkin"]) or (parts.port == _ZIPKIN_PORT and not path)
        protocol = "zipkin" if zipkin else "otlp"
    try:
        from npbench.tracing.collector import Collector
    except ImportError as error:
        raise UsageError(
            f"--trace_to: sending to a collector needs OpenTelemetry ({error.name} does not import); "
            "run pip install '.[trace]' in the clone, or give a .json file"
        ) from None
    return Collector(parts._replace(path=parts.path if path else _PATHS[protocol]), protocol)
