"""Spans as Zipkin's JSON, version 2. OpenTelemetry has deprecated its own exporter for it."""

from collections.abc import Sequence
from typing import Any

import requests
from opentelemetry.sdk.trace import ReadableSpan


class ZipkinExporter:
    def __init__(self, endpoint: str, timeout: float, session: requests.Session) -> None:
        self.endpoint, self.timeout, self.session = endpoint, timeout, session

    def export(self, spans: Sequence[ReadableSpan]) -> None:
        self.session.post(self.endpoint, json=list(map(_encoded, spans)), timeout=self.timeout)

    def shutdown(self) -> None:
        self.session.close()


def _encoded(span: ReadableSpan) -> dict[str, Any]:
    assert span.context and span.attributes and span.start_time is not None and span.end_time is not None
    attributes = {**span.resource.attributes, **span.attributes}
    tags = {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in attributes.items()
    }
    if not span.status.is_ok:
        tags |= {"otel.status_code": "ERROR", "error": span.status.description or ""}
    start, end = span.start_time // 1000, span.end_time // 1000
    encoded = {
        "traceId": f"{span.context.trace_id:032x}",
        "id": f"{span.context.span_id:016x}",
        "name": span.name,
        "timestamp": start,
        "duration": max(1, end - start),  # Zipkin takes 0 for a span that has not ended.
        "localEndpoint": {"serviceName": tags.pop("service.name")},
        "tags": tags,
    }
    return encoded | ({"parentId": f"{span.parent.span_id:016x}"} if span.parent else {})
