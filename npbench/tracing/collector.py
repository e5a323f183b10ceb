"""Sending a trace to a collector, by OTLP over HTTP or by Zipkin's JSON."""

import contextlib
import logging
import secrets
import threading
from typing import Any
from urllib.parse import SplitResult, unquote_to_bytes

import requests
from google.protobuf.message import DecodeError
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

from npbench.spans.recorder import Span
from npbench.tracing.zipkin import ZipkinExporter
from npbench.version import VERSION

#: How long a collector may take over one batch, retries included.
PATIENCE_S = 5
# Jaeger silently drops what does not fit its queue of 2,000.
_BATCH = 500


class _Refused(Exception):
    """Why a batch did not arrive, in words that hold nothing of the URL or of the collector's answer."""


class Collector:
    def __init__(self, url: SplitResult, protocol: str) -> None:
        address = url.netloc.rpartition("@")[2]
        self.shown = f"{url.scheme}://{address}"  # A path or a query may hold a token too.
        self.protocol = protocol
        self.session = _Session()
        if url.username is not None:
            self.session.auth = _latin(url.username), _latin(url.password or "")
        kind = ZipkinExporter if protocol == "zipkin" else OTLPSpanExporter
        self.exporter: Any = kind(
            endpoint=url._replace(netloc=address).geturl(), timeout=PATIENCE_S, session=self.session
        )

    def export(self, spans: list[Span]) -> str:
        """In batches of our own: the SDK's batch processor drops what it cannot queue."""
        trace = _Trace(spans)
        try:
            for sent in range(0, len(spans), _BATCH):
                self._send([trace.span(place) for place in range(sent, min(sent + _BATCH, len(spans)))])
        except _Refused as cause:
            return (
                f"warning: {len(spans) - sent:,} of {len(spans):,} spans may not have reached {self.shown} by "
                f"{self.protocol}: {cause}; the results are stored; check --trace_to and --trace_protocol"
            )
        finally:
            self.exporter.shutdown()
        return (
            f"trace: {len(spans):,} spans sent to {self.shown} by {self.protocol}, as trace {trace.id:032x}"
        )

    def _send(self, batch: list[ReadableSpan]) -> None:
        # A socket's timeout bounds neither a name lookup nor an answer that trickles in.
        self.session.last = None
        sender = threading.Thread(target=self._attempt, args=(batch,), name="trace export", daemon=True)
        sender.start()
        sender.join(PATIENCE_S)
        if cause := _failure(self.session.last):
            raise _Refused(cause)

    def _attempt(self, batch: list[ReadableSpan]) -> None:
        # Their lines repeat the URL, once for each retry.
        levels = {log: log.level for log in map(logging.getLogger, ("opentelemetry", "urllib3"))}
        for log in levels:
            log.setLevel(logging.CRITICAL + 1)
        with contextlib.suppress(Exception):  # The session has seen why.
            self.exporter.export(batch)
        for log, level in levels.items():
            log.setLevel(level)


class _Session(requests.Session):
    """Keeps what came of the last request, which the exporters reduce to a yes or a no."""

    last: requests.Response | Exception | None = None

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        # A redirected POST becomes a GET, which a login page answers with success.
        options["allow_redirects"] = False
        try:
            self.last = response = super().request(*arguments, **options)
        except Exception as error:
            self.last = error
            raise
        return response


def _failure(last: requests.Response | Exception | None) -> str | None:
    if last is None or isinstance(last, requests.Timeout):
        return f"no answer within {PATIENCE_S} s"
    if isinstance(last, requests.exceptions.SSLError):
        return "TLS failed"
    if isinstance(last, Exception):
        return "no HTTP connection"
    if last.status_code // 100 != 2:
        return f"it answered HTTP {last.status_code}"
    kind = last.headers.get("Content-Type", "")
    if "html" in kind:
        return "it answered with a web page, as a viewer's port does"
    with contextlib.suppress(DecodeError):
        if "protobuf" in kind and (
            rejected := ExportTraceServiceResponse.FromString(last.content).partial_success.rejected_spans
        ):
            return f"it rejected {rejected:,} of a batch"
    return None


class _Trace:
    """Recorded spans as OpenTelemetry's."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = spans
        self.id = secrets.randbits(128) | 1 << 127  # Viewers drop leading zeros.
        self.first = secrets.randbits(62) + 1
        self.resource = Resource({"service.name": "npbench", "service.version": VERSION})
        self.scope = InstrumentationScope("npbench", VERSION)

    def span(self, place: int) -> ReadableSpan:
        span = self.spans[place]
        attributes = span["attributes"] | {"level": span["level"]}
        return ReadableSpan(
            _plain(span["name"]),
            self._context(place),
            None if span["parent"] is None else self._context(span["parent"]),
            self.resource,
            {f"npbench.{key}": _plain(value) for key, value in attributes.items()},
            status=Status(StatusCode.ERROR, _plain(span["error"])) if "error" in span else Status(),
            start_time=span["start"],
            end_time=span["end"],
            instrumentation_scope=self.scope,
        )

    def _context(self, place: int) -> SpanContext:
        return SpanContext(self.id, self.first + place, False, TraceFlags(TraceFlags.SAMPLED))


def _plain(value: Any) -> Any:
    """Protobuf refuses the surrogates that stand for undecodable bytes in file names and messages."""
    return value if isinstance(value, int | float) else str(value).encode(errors="replace").decode()


def _latin(quoted: str) -> str:
    """`requests` sends credentials as Latin-1, so this form gives the collector the bytes that the user meant."""
    return unquote_to_bytes(quoted).decode("latin-1")
