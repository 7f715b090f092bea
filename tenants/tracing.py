"""OpenTelemetry spans."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.conf import settings
from opentelemetry import propagate, trace


@contextmanager
def span(
    name: str,
    attributes: Mapping[str, str] | None = None,
    *,
    parent: Mapping[str, str] | None = None,
    kind: trace.SpanKind = trace.SpanKind.INTERNAL,
) -> Iterator[trace.Span]:
    """A span that records only the type of an exception, because its message can quote users' text."""
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider) and not parent:
        # No exporter is configured. Even a span that goes nowhere would cost a recall several per cent of its time.
        yield trace.INVALID_SPAN
        return
    context = propagate.extract(parent) if parent else None
    with trace.get_tracer("memoryhub").start_as_current_span(
        name, context, kind, attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise


def note_text(name: str, text: str) -> None:
    """Traces lie beyond erasure's reach, so they get text only if the operator has opted in."""
    if settings.TRACE_TEXT:
        trace.get_current_span().set_attribute(f"memoryhub.{name}", text)


def current_trace() -> dict[str, str]:
    """The trace context to store with a job, so that the worker can continue the trace."""
    carrier: dict[str, str] = {}
    propagate.inject(carrier)
    return {name: value for name, value in carrier.items() if name == "traceparent"}
