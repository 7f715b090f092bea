import json
import socket
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.db import connections
from django.test import Client
from django.utils import timezone

from memoryhub.install.embedded import programs
from tenants.context import tenant_context
from tenants.jobs.kinds import PERIODIC_TASKS
from tenants.jobs.runner import run_next
from tenants.keys import DEFAULT_SCOPES, IssueKey, authenticate, issue_key
from tenants.models import Job
from tenants.provisioning import ChangePolicy, Named, change_policy, ensure_agent, open_workspace

ALL_SCOPES = ["read", "write", "forget", "curate", "govern"]


class Team:
    """A new tenant. `system` is the service's own actor in its workspace "main"."""

    def __init__(self, name=None):
        self.name = name or f"team-{uuid.uuid4().hex[:12]}"
        self.system = self.workspace("main")
        self.tenant_id = self.system.tenant_id

    def workspace(self, name):
        return open_workspace(self.name, name, create=True)

    def key(self, *agents, workspace="main", scopes=DEFAULT_SCOPES, **options):
        system = self.workspace(workspace)
        agent_ids = [ensure_agent(system, Named(name=name)).id for name in agents or ["ada"]]
        request = IssueKey(workspace_ids=[system.workspace_id], agent_ids=agent_ids, scopes=scopes, **options)
        return issue_key(system, request).api_key

    def client(self, *agents, **options):
        return Api(self.key(*agents, **options))

    def actor(self, *agents, **options):
        return authenticate(self.key(*agents, **options))

    def context(self, **options):
        return tenant_context(self.tenant_id, **options)

    def set_policy(self, workspace="main", **settings):
        change_policy(self.workspace(workspace), ChangePolicy(settings=settings))

    def run_jobs(self, *, may_fail=False):
        """Do in this process all that the workers owe this tenant."""
        while run_next(self.tenant_id):
            pass
        with self.context():
            errors = list(Job.objects.exclude(error="").values_list("kind", "error"))
        assert may_fail or not errors

    def end_leases(self):
        """As if the time had passed after which running and backed-off jobs are taken up again."""
        with self.context():
            Job.objects.filter(finished_at=None).update(due_at=timezone.now())

    def run_periodic_tasks(self):
        for task in PERIODIC_TASKS:
            task(self.tenant_id)


class Api:
    """Calls the REST API in this process. Answers have `.status_code` and `.json()`."""

    def __init__(self, key):
        self.key = key
        self.http = Client(headers={"Authorization": f"Bearer {key}"})

    def get(self, path, headers=None, **query):
        return self.http.get(path, query, headers=headers)

    def send(self, method, path, body=None, headers=None):
        data = "" if body is None else json.dumps(body)
        return self.http.generic(method, path, data, content_type="application/json", headers=headers)

    def post(self, path, headers=None, **body):
        return self.send("POST", path, body, headers)

    def patch(self, path, **body):
        return self.send("PATCH", path, body)

    def put(self, path, **body):
        return self.send("PUT", path, body)

    def upload(self, content, **options):
        body = content.encode() if isinstance(content, str) else content
        return self.http.post("/import", body, content_type="application/octet-stream", query_params=options)

    def export(self):
        response = self.get("/v1/export")
        assert response.status_code == 200, response.content
        return b"".join(response.streaming_content)

    def tool(self, tool, /, **arguments):
        """A palace tool's result."""
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        answer = self.send("POST", "/mcp?toolset=palace", call, {"Accept": "application/json, text/event-stream"})
        return succeeded(answer)["result"]["structuredContent"]

    def delete(self, path):
        return self.send("DELETE", path)

    def remember(self, text, **fields):
        """The new memory's id."""
        return succeeded(self.post("/v1/memories", text=text, **fields))["id"]

    def search(self, query, **fields):
        return succeeded(self.post("/v1/search", query=query, **fields))

    def found(self, query, **fields):
        return [item["id"] for item in self.search(query, **fields)["items"]]

    def listed(self, **filters):
        return [item["id"] for item in succeeded(self.get("/v1/memories", limit=500, **filters))["items"]]


def succeeded(response):
    assert response.status_code < 300, response.content
    return response.json()


def in_parallel(action, count):
    def run(index):
        try:
            return action(index)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def eventually(check, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running_service(supervisor, **environment):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    started = [programs.web("127.0.0.1", port, processes=1), programs.worker(), programs.beat()]
    for program in started:
        program.environment |= {"MEMORYHUB_URL": url, **environment}
        supervisor.start(program)
    try:
        supervisor.wait_until("web", lambda: programs.is_ready(url))
        yield url
    finally:
        for program in started:
            supervisor.stop(program.name)


class QuietHandler(BaseHTTPRequestHandler):
    def read_body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(handler):
    """The address of an HTTP double on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
