"""Where a trace goes, and what a bad argument or a bad collector costs."""

import base64
import json
import sys
import threading
import time

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from traces import ChromeTrace, export, free_port, queries, trial

from npbench.errors import UsageError
from npbench.tracing import Tracer, collector, tree


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["OPERATOR_TRACE"], 'unknown level "OPERATOR_TRACE"; use one of NO_TRACE, APPLICATION_TRACE'),
        (["NO_TRACE", "out.json"], "need a level"),
        (["full", "npbench.db"], "ends in .json"),
        (["full", "me:secret@127.0.0.1:4318"], "a collector's URL such as"),
        (["full", "absent/out.json"], "absent/out.json: No such file"),
        (["full", "folder.json"], "folder.json: Is a directory"),
        (["full", "out.json", "otlp"], "needs a collector's URL"),
        (["full", "http://127.0.0.1:4318", "jaeger"], "use otlp or zipkin"),
        (["full", "grpc://me:secret@127.0.0.1:4317"], "not of the form"),
        (["full", "http://me:secret@127.0.0.1:port"], "not of the form"),
        (["full", "http://me:12/secret@127.0.0.1"], "percent-encode"),
        (["full", "http://[secret"], "not of the form"),
        (["full", "http://"], "not of the form"),
    ],
)
def test_a_bad_argument_is_refused_at_once_without_its_credentials(home, arguments, cause):
    (home / "folder.json").mkdir()
    with pytest.raises(UsageError) as refusal:
        Tracer(*arguments)
    assert cause in str(refusal.value) and "secret" not in str(refusal.value)


def test_a_file_needs_no_extra_and_a_collector_names_it(home, monkeypatch):
    monkeypatch.delitem(sys.modules, "npbench.tracing.collector")
    for name in [name for name in sys.modules if name.startswith("opentelemetry")]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.setenv("HOME", str(home))
    export(trial(queries(2)), to="~/my trace.json")
    assert len(ChromeTrace(home / "my trace.json").named("predict")) == 2
    with pytest.raises(UsageError, match=r"pip install '\.\[trace\]'"):
        Tracer("full", "http://127.0.0.1:4318")


def test_cells_whose_trials_take_turns_get_a_track_each(home):
    export(*(trial(queries(1), framework=name, number=number) for number in (0, 1) for name in "ab"))
    trace = ChromeTrace()
    trials = [(trace.path(span)[0], span["args"]["round"]) for span in trace.named("trial")]
    assert trials == [("axpy · S · a", 0), ("axpy · S · b", 0), ("axpy · S · a", 1), ("axpy · S · b", 1)]
    assert len({(span["pid"], span["tid"]) for span in trace.named("predict")}) == 2
    assert [path.name for path in home.iterdir()] == ["npbench-trace.json"]


def test_a_run_without_trials_leaves_an_earlier_trace_alone(home):
    export(trial(queries(3)))
    assert "nothing to export" in export()[0]
    assert len(ChromeTrace().named("query")) == 3


def test_a_folder_that_has_gone_costs_a_warning(home):
    (home / "out").mkdir()
    with Tracer("model", "out/trace.json") as tracer:
        tracer.observe(trial(queries(1)))
        (home / "out").rmdir()
    assert tracer.notes[0].startswith("warning: the trace was not written to out/trace.json: No such file")


def test_beyond_the_bound_of_a_run_trials_keep_their_outline(home, monkeypatch):
    monkeypatch.setattr(tree, "MOST_SPANS", 30)
    notes = export(*(trial(queries(10), number=number) for number in range(3)))
    assert "2 of its trials have only those of APPLICATION_TRACE" in notes[0]
    assert (len(ChromeTrace().named("trial")), len(ChromeTrace().named("query"))) == (3, 10)


def test_otlp_delivers_a_burst_with_its_parents_and_times(receiver):
    recorded = queries(5_000)
    (note,) = export(
        trial(recorded), trial(status="error", reason="bad \udcff name", number=1), to=receiver.url
    )
    arrived = receiver.otlp_spans()
    by_id = {span.span_id: span for span in arrived}
    assert len(by_id) == len(arrived) == 10_004 and "10,004 spans sent" in note
    assert {post.path for post in receiver.posts} == {"/v1/traces"}
    assert {span.trace_id.hex() for span in arrived} == {note.split()[-1]}

    for span, sent in zip(arrived[3:-1], recorded[1:], strict=True):
        parent = by_id[span.parent_span_id]
        assert (span.start_time_unix_nano, span.end_time_unix_nano) == (sent["start"], sent["end"])
        assert parent.name == {"query": "trial", "predict": "query"}[span.name]
        assert span.name == "query" or span.attributes == parent.attributes
    assert arrived[-1].status.message == "error: bad ? name"


@pytest.mark.parametrize(("path", "protocol"), [("/api/v2/spans", None), ("", "Zipkin")])
def test_zipkin_is_chosen_by_its_path_or_by_name(receiver, path, protocol):
    export(trial(queries(1)), to=receiver.url + path, protocol=protocol)
    (post,) = receiver.posts
    sent = json.loads(post.body)
    assert post.path == "/api/v2/spans" and sent[-1]["name"] == "predict"
    assert [span["parentId"] for span in sent[1:]] == [span["id"] for span in sent[:-1]]


def test_zipkin_gets_times_and_errors_without_the_deprecated_exporter(receiver):
    recorded = queries(1)
    export(trial(recorded, status="error", reason="bad \udcff name"), to=receiver.url, protocol="zipkin")
    sent = json.loads(receiver.posts[0].body)
    assert (sent[-1]["timestamp"], sent[-1]["localEndpoint"]) == (
        recorded[-1]["start"] // 1000,
        {"serviceName": "npbench"},
    )
    assert [span["tags"]["error"] for span in sent if "error" in span["tags"]] == ["error: bad ? name"]
    assert "opentelemetry.exporter.zipkin.json" not in sys.modules


def trickle(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n")
    for _ in range(20):
        handler.wfile.write(b"x")
        time.sleep(0.1)


@pytest.mark.parametrize("protocol", ["otlp", "zipkin"])
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "no HTTP connection"),
        (lambda handler: time.sleep(3), "no answer within"),
        (trickle, "no answer within"),
        (lambda handler: handler.reply(401, handler.path.encode()), "HTTP 401"),
        (lambda handler: handler.reply(503), "HTTP 503"),
        (lambda handler: handler.reply(302, Location="/login"), "HTTP 302"),
        (lambda handler: handler.reply(200, b"<html>", Content_Type="text/html"), "a web page"),
    ],
)
def test_a_bad_collector_costs_one_warning_without_credentials(
    receiver, monkeypatch, caplog, protocol, answer, cause
):
    monkeypatch.setattr(collector, "PATIENCE_S", 0.5 if "answer" in cause else 0.9)
    receiver.answer = answer
    address = receiver.address if answer else f"127.0.0.1:{free_port()}"
    (note,) = export(
        trial(queries(600)), to=f"http://me:secret@{address}/secret?key=secret", protocol=protocol
    )
    assert note.startswith(
        f"warning: 1,203 of 1,203 spans may not have reached http://{address} by {protocol}"
    )
    for thread in threading.enumerate():
        if thread.name == "trace export":  # An abandoned request must stay silent too.
            thread.join()
    assert cause in note and "secret" not in note and not caplog.records
    assert len({post.body for post in receiver.posts}) <= 1


def test_spans_that_a_collector_accepts_and_rejects_are_not_called_sent(receiver):
    body = ExportTraceServiceResponse(partial_success={"rejected_spans": 2}).SerializeToString()
    receiver.answer = lambda handler: handler.reply(200, body, Content_Type="application/x-protobuf")
    assert "it rejected 2" in export(trial(queries(1)), to=receiver.url)[0]


def test_credentials_and_standard_headers_reach_the_collector(receiver, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=blue")
    export(trial(queries(1)), to=f"http://me:p%40ß@{receiver.address}/otlp/v1/traces?key=1")
    (post,) = receiver.posts
    assert base64.b64decode(post.headers["Authorization"].split()[1]).decode() == "me:p@ß"
    assert (post.path, post.headers["x-team"]) == ("/otlp/v1/traces?key=1", "blue")
