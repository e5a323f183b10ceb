"""Reading traces back, and collectors on loopback to send them to."""

import contextlib
import http.server
import json
import socket
import threading
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from npbench.records import Cell, Outcome, Trial
from npbench.spans.levels import MODEL
from npbench.spans.recorder import Recorder
from npbench.tracing import Tracer


class ChromeTrace:
    """A trace file, in which every span lies within its parent."""

    def __init__(self, path="npbench-trace.json"):
        events = json.loads(Path(path).read_text(encoding="utf-8"))["traceEvents"]
        self.spans = [event for event in events if event["ph"] == "X"]
        for span in self.spans[1:]:
            outer = self.parent(span)
            assert span["dur"] >= 0, span
            assert outer["ts"] <= span["ts"], (outer, span)
            assert span["ts"] + span["dur"] <= outer["ts"] + outer["dur"] + 1e-4, (outer, span)

    def parent(self, span):
        return self.spans[span["args"]["parent"]]

    def path(self, span):
        """The names from the cell down to `span`."""
        return [*self.path(self.parent(span)), span["name"]] if span["args"]["parent"] is not None else []

    def named(self, name):
        return [span for span in self.spans if span["name"] == name]

    def children(self, span):
        return [child for child in self.spans if child["args"]["parent"] == span["args"]["span"]]

    def levels(self):
        return {span["cat"] for span in self.spans}


def trial(spans=(), status="ok", reason="", framework="toy", number=0):
    names = dict.fromkeys(("suite", "digest", "short_name", "kind", "domain", "dwarf", "overrides"), "")
    cell = Cell(
        id=framework,
        run="r1",
        benchmark="axpy",
        preset="S",
        parameters={},
        threads=1,
        framework=framework,
        full_name=framework,
        version="1",
        mode="traced",
        **names,
    )
    return Trial(cell, number, Outcome(status, reason, spans=list(spans)))


def queries(count):
    """A trial's spans: `count` queries, each around one prediction of the same number."""
    recorder = Recorder(MODEL)
    for number in range(count):
        with recorder.span("query", MODEL, number=number), recorder.call("predict", number=number):
            pass
    return recorder.finish()


def export(*trials, to=None, protocol=None, level=MODEL):
    """The notes of a run that had these trials."""
    with Tracer(level, to, protocol) as tracer:
        for one in trials:
            tracer.observe(one)
    return tracer.notes


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Receiver(http.server.ThreadingHTTPServer):
    """Keeps what is posted to it. `answer` replies through the handler that it is given."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.posts = []
        self.answer = lambda handler: handler.reply(200)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def otlp_spans(self):
        requests = [ExportTraceServiceRequest.FromString(post.body) for post in self.posts]
        scopes = [scope for one in requests for part in one.resource_spans for scope in part.scope_spans]
        return [span for scope in scopes for span in scope.spans]


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append(self)
        with contextlib.suppress(ConnectionError):
            self.server.answer(self)

    def reply(self, code, body=b"", **headers):
        self.send_response(code)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
