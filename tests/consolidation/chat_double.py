"""A local OpenAI-compatible chat endpoint that gives scripted replies."""

import json
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from tests.support import QuietHandler, serving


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

    class Handler(QuietHandler):
        def do_POST(self):
            request = json.loads(self.read_body())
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

    with serving(Handler) as url:
        double.url = f"{url}/v1"
        yield double
