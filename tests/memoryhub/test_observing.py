import io
import json
import logging

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from memoryhub.observe.logs import JsonFormatter
from memoryhub.observe.requests import observed
from tenants.databases import admin_connection
from tests.support import succeeded


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return exporter.get_finished_spans


@pytest.mark.parametrize("opted_in", [False, True])
def test_recall_is_traced_by_stage_with_text_only_by_opt_in(api, spans, settings, opted_in):
    settings.TRACE_TEXT = opted_in
    api.remember("Quillfen is in Tartu")
    api.search("Where is Quillfen?")
    assert {"search", "recall embed", "recall rank", "recall compile"} <= {span.name for span in spans()}
    assert ("Quillfen" in "".join(span.to_json() for span in spans())) == opted_in


def test_trace_goes_on_in_the_worker(team, api, spans):
    succeeded(api.delete(f"/v1/memories/{api.remember('A note')}"))
    team.run_jobs()
    by_name = {span.name: span for span in spans()}
    assert by_name["job purge_erasure"].parent.span_id == by_name["forget"].context.span_id


def test_log_line_has_the_request_id_and_no_users_text():
    logger, output = logging.Logger("test"), io.StringIO()
    logger.addHandler(handler := logging.StreamHandler(output))
    handler.setFormatter(JsonFormatter())

    def fail(environ, start_response):
        try:
            int("Quillfen")
        except ValueError:
            logger.exception("Request failed")

    observed(fail)({"REQUEST_METHOD": "GET", "HTTP_X_REQUEST_ID": "abc-1"}, None)
    line = json.loads(output.getvalue())
    assert (line["requestId"], line["error"], "Quillfen" in output.getvalue()) == ("abc-1", "ValueError", False)


def test_metrics_are_for_loopback_or_the_token(api, settings):
    api.search("anything")
    metrics = Client().get("/metrics").content.decode()
    assert 'memoryhub_operation_seconds_count{operation="search",result="ok"}' in metrics
    assert 'memoryhub_queue_lag_seconds{queue="erasure"}' in metrics
    assert Client().get("/metrics", headers={"X-Forwarded-For": "203.0.113.9"}).status_code == 403
    settings.METRICS_TOKEN = "token"
    assert [
        Client().get("/metrics", headers={"Authorization": f"Bearer {each}"}).status_code for each in ("token", "é")
    ] == [200, 403]


def test_doctor_names_each_fault_and_its_fix(servers):
    def report():
        with pytest.raises(CommandError):
            call_command("doctor", stdout=(output := io.StringIO()))
        return output.getvalue()

    with admin_connection() as admin:
        admin.execute("ALTER TABLE memories_link NO FORCE ROW LEVEL SECURITY; DROP INDEX link_source")
        faults = report()
        admin.execute(next(line for line in faults.splitlines() if "link_source" in line).partition("run: ")[2])
    assert "memories_link would not isolate tenants. Run `memoryhub migrate`" in faults
    assert "memoryhub worker --queue erasure" in faults or "ok    workers" in faults
    call_command("migrate", verbosity=0)
    assert "ok    row-level security\nok    indexes" in report()
