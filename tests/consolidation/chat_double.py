"""A local OpenAI-compatible chat endpoint that gives scripted replies."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    content: object = ""
    status: int = 200
    delay: float = 0
    body: bytes | None = None


@dataclass
class ChatDouble:
    url: str = ""
    replies: list[Reply] = field(default_factory=list)
    requests: list[dict] = field(default_factory=list)


@contextmanager
def chat_double(*replies):
    """The last reply is repeated."""
    double = ChatDouble(replies=list(replies))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            double.requests.append(request | {"path": self.path, "authorization": self.headers["Authorization"]})
            reply = double.replies.pop(0) if len(double.replies) > 1 else double.replies[0]
            time.sleep(reply.delay)
            content = json.dumps(reply.content) if isinstance(reply.content, dict) else reply.content
            body = reply.body or json.dumps({"choices": [{"message": {"content": content}}]}).encode()
            with suppress(ConnectionError):
                self.send_response(reply.status)
                self.send_header("Retry-After", "0")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        double.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield double
        finally:
            server.shutdown()
