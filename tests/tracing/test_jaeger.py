"""A real Jaeger on loopback, with its default queue."""

import contextlib
import json
import os
import subprocess
import urllib.request
from collections import Counter
from types import SimpleNamespace

import psutil
import pytest
from harness import wait_until
from traces import export, free_port, queries, trial

pytestmark = pytest.mark.services

# Each listens on all interfaces unless it is told otherwise.
LISTENERS = """
    admin.http.host-port collector.grpc-server.host-port collector.http-server.host-port
    collector.zipkin.host-port http-server.host-port query.grpc-server.host-port query.http-server.host-port
    processor.jaeger-binary.server-host-port processor.jaeger-compact.server-host-port
    processor.zipkin-compact.server-host-port
""".split()


def fetch(url):
    with contextlib.suppress(OSError), urllib.request.urlopen(url, timeout=30) as answer:
        return json.load(answer)
    return None


@pytest.fixture(scope="module")
def jaeger():
    at = {flag: f"127.0.0.1:{free_port()}" for flag in LISTENERS}
    flags = [f"--{flag}={address}" for flag, address in at.items()]
    flags.append(f"--reporter.grpc.host-port={at['collector.grpc-server.host-port']}")
    # It would send the spans of its own queries to a fixed port.
    environment = os.environ | {"JAEGER_DISABLED": "true"}
    with subprocess.Popen(["jaeger-all-in-one", "--log-level=error", *flags], env=environment) as server:
        try:
            wait_until(lambda: fetch(f"http://{at['admin.http.host-port']}/"), 60)
            assert {one.laddr.ip for one in psutil.Process(server.pid).net_connections()} == {"127.0.0.1"}
            yield SimpleNamespace(
                zipkin=f"http://{at['collector.zipkin.host-port']}/api/v2/spans",
                viewer=f"http://{at['query.http-server.host-port']}",
            )
        finally:
            server.kill()


def stored(jaeger, note):
    """The spans of the trace that a note names, once Jaeger has as many as the note counts."""
    count, spans = int(note.split()[1].replace(",", "")), []

    def complete():
        found = fetch(f"{jaeger.viewer}/api/traces/{note.split()[-1]}")
        spans[:] = found["data"][0]["spans"] if found else []
        return len(spans) >= count

    wait_until(complete, 30)
    return {span["spanID"]: span for span in spans}


def number(span):
    return next(tag["value"] for tag in span["tags"] if tag["key"] == "npbench.number")


def test_all_of_ten_thousand_spans_arrive_with_their_parents(jaeger, home):
    (note,) = export(trial(queries(5_000)), to=jaeger.zipkin)
    spans = stored(jaeger, note)
    pairs = [(spans[ref["spanID"]], span) for span in spans.values() for ref in span["references"]]
    assert Counter((parent["operationName"], span["operationName"]) for parent, span in pairs) == {
        ("run", "axpy · S · toy"): 1,
        ("axpy · S · toy", "trial"): 1,
        ("trial", "query"): 5_000,
        ("query", "predict"): 5_000,
    }
    assert all(number(parent) == number(span) for parent, span in pairs if span["operationName"] == "predict")


def test_a_run_arrives_from_the_command_line(jaeger, suite):
    suite.port()
    done = suite.run("--trace_level", "MODEL_TRACE", "--trace_to", jaeger.zipkin, "-r", "3")
    names = Counter(span["operationName"] for span in stored(jaeger, done.err.splitlines()[-1]).values())
    assert (names["run"], names["trial"], names["call"]) == (1, 2, 6)


def test_the_viewers_port_is_not_taken_for_the_collectors(jaeger, home):
    assert export(trial(queries(1)), to=jaeger.viewer)[0].startswith("warning: ")
