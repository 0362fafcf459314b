"""A server on the Python SDK, 1.x or 2.x: server.py REVISION stdio|stateful|stateless|sse [PORT]

On 1.x it speaks only that revision, and on 2.x every one that the SDK does.
Over HTTP it answers only requests whose X-Secret header is $SECRET.
"""

import os
import socket
import sys
from importlib.metadata import version

import uvicorn
from mcp import types
from starlette.responses import Response

revision, transport, *port = sys.argv[1:]
is_stateless = transport == "stateless"


def on_sdk_1():
    from mcp.server.fastmcp import FastMCP
    from mcp.shared.version import SUPPORTED_PROTOCOL_VERSIONS

    # The SDK has no setting for this.
    SUPPORTED_PROTOCOL_VERSIONS[:] = [revision]
    types.LATEST_PROTOCOL_VERSION = revision
    server = FastMCP("python", stateless_http=is_stateless)
    return server, server.streamable_http_app


def on_sdk_2():
    from mcp.server.mcpserver import Context, MCPServer

    server = MCPServer("python")

    @server.tool()
    def greet(context: Context) -> str | types.InputRequiredResult:
        if context.input_responses:
            return f"Hello, {context.input_responses['who'].content['name']}!"
        schema = {"type": "object", "properties": {"name": {"type": "string"}}}
        question = types.ElicitRequestFormParams(message="Who are you?", requested_schema=schema)
        return types.InputRequiredResult(input_requests={"who": types.ElicitRequest(params=question)})

    return server, lambda: server.streamable_http_app(stateless_http=is_stateless)


def guarded(app):
    async def guard(scope, receive, send):
        is_allowed = scope["type"] != "http" or (b"x-secret", os.environb[b"SECRET"]) in scope["headers"]
        await (app if is_allowed else Response(status_code=401))(scope, receive, send)

    return guard


server, streamable_http_app = on_sdk_1() if version("mcp").startswith("1.") else on_sdk_2()


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


if transport == "stdio":
    server.run()
else:
    app = server.sse_app() if transport == "sse" else streamable_http_app()
    listener = socket.create_server(("127.0.0.1", int(port[0])))
    print(f"listening on {listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(guarded(app), log_level="warning")).run([listener])
