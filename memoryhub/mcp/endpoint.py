"""Stateless Streamable HTTP at /mcp. Django authenticates; the official SDK speaks the protocol."""

import difflib
import json
from typing import Any

import anyio
import mcp.types as mcp
from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import validate_host
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError

from memoryhub import __version__
from memoryhub.api.authentication import authenticate
from memoryhub.api.parsers import read_bytes, refuse_long_lists
from memoryhub.api.problems import as_problem, problem_response
from memoryhub.mcp.origins import is_allowed_origin
from memoryhub.mcp.palace.toolset import PALACE_INSTRUCTIONS, PALACE_TOOLS
from memoryhub.mcp.tools import DEFAULT_TOOLS, FULL_TOOLS, INSTRUCTIONS, Tool
from tenants.actor import Actor
from tenants.problems import Forbidden, Invalid, MethodNotAllowed, Unauthenticated

# Each toolset, with the instructions that teach it.
TOOLSETS = {
    "default": (DEFAULT_TOOLS, INSTRUCTIONS),
    "full": (FULL_TOOLS, INSTRUCTIONS),
    "palace": (PALACE_TOOLS, PALACE_INSTRUCTIONS),
}
# By User-Agent: hosts that show their model the structured result, and not the text, whenever there is one.
STRUCTURE_FIRST_HOSTS = ("claude-code/",)


def serve_mcp(request: HttpRequest) -> HttpResponse:
    try:
        _refuse_foreign_origin(request)
        actor = authenticate(request)
        if request.method != "POST":
            raise MethodNotAllowed("This server keeps no sessions and opens no streams: POST each message.")
        if (toolset := request.GET.get("toolset", "default")) not in TOOLSETS:
            raise Invalid.field("toolset", f"must be one of {', '.join(TOOLSETS)}")
        server = _server(actor, *TOOLSETS[toolset], structured=_wants_structure(request))
        refuse_long_lists(body := read_bytes(request))
        return async_to_sync(_exchange)(server, request, body)
    except Exception as error:
        response = problem_response(as_problem(error))
        response["Allow"] = "POST"
        if isinstance(error, Unauthenticated):
            response["WWW-Authenticate"] = _challenge(request)
        return response


def _challenge(request: HttpRequest) -> str:
    """The authentication challenge.

    It names every scope, since clients ask only for those, and the member chooses among them.
    """
    _, mark, query = request.get_full_path().partition("?")
    metadata = f"{_origin(request)}/.well-known/oauth-protected-resource/mcp{mark}{query}"
    error = ', error="invalid_token"' if "Authorization" in request.headers else ""
    return f'Bearer resource_metadata="{metadata}", scope="{" ".join(settings.OAUTH2_PROVIDER["SCOPES"])}"{error}'


def _origin(request: HttpRequest) -> str:
    is_known = validate_host(request.headers.get("Host", "").rsplit(":", 1)[0], settings.ALLOWED_HOSTS)
    return request.build_absolute_uri("/").rstrip("/") if is_known else str(settings.PUBLIC_URL)


def _refuse_foreign_origin(request: HttpRequest) -> None:
    if "Origin" in request.headers and not is_allowed_origin(request.headers["Origin"]):
        raise Forbidden("Pages from this origin may not call MCP; MEMORYHUB_ALLOWED_HOSTS can allow it.", code="origin")


def _wants_structure(request: HttpRequest) -> bool:
    """Whether a tool that has a shorter text for the model also gives its structured result."""
    if (chosen := request.GET.get("structured")) not in (None, "true", "false"):
        raise Invalid.field("structured", "must be true or false")
    return chosen == "true" if chosen else not request.headers.get("User-Agent", "").startswith(STRUCTURE_FIRST_HOSTS)


def _server(actor: Actor, tools: dict[str, Tool], instructions: str, *, structured: bool) -> Server[Any]:
    async def list_tools(context: Any, params: Any) -> mcp.ListToolsResult:
        return mcp.ListToolsResult(tools=[tool.listing for tool in tools.values()])

    async def call_tool(context: Any, params: mcp.CallToolRequestParams) -> mcp.CallToolResult:
        if params.name not in tools:
            (nearest,) = difflib.get_close_matches(params.name[:64], tools, n=1, cutoff=0)
            raise MCPError(mcp.INVALID_PARAMS, f"There is no such tool in this toolset; the nearest is {nearest}.")
        # This runs the tool back on the request's own thread, which holds the database connection.
        return await sync_to_async(_result)(tools[params.name], actor, params.arguments or {}, structured=structured)

    return Server(
        "memoryhub", version=__version__, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _result(tool: Tool, actor: Actor, arguments: dict[str, Any], *, structured: bool) -> mcp.CallToolResult:
    try:
        reply = tool.call(actor, arguments)
    except Exception as error:
        problem = as_problem(error)
        text = mcp.TextContent(type="text", text=f"{problem.code}: {problem.detail}")
        return mcp.CallToolResult(content=[text], structured_content=problem.document(), is_error=True)
    shown = reply.text or json.dumps(reply.structured, ensure_ascii=False, separators=(",", ":"))
    text = mcp.TextContent(type="text", text=shown)
    if reply.text and not structured:
        return mcp.CallToolResult(content=[text])
    return mcp.CallToolResult(content=[text], structured_content=reply.structured)


async def _exchange(server: Server[Any], request: HttpRequest, body: bytes) -> HttpResponse:
    """Hand one request to the SDK as ASGI, and collect its answer."""
    response = HttpResponse()
    unread = [{"type": "http.request", "body": body}]

    async def receive() -> Any:
        return unread.pop() if unread else await anyio.sleep_forever()

    async def send(message: Any) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode()] = value.decode()
        response.write(message.get("body", b""))

    headers = [(name.lower().encode(), value.encode("latin-1", "replace")) for name, value in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b"", "headers": headers}
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True, max_request_body_size=limit)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
    return response
