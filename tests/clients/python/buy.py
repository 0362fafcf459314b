"""Buys from the reference server with the official SDK, 1.x or 2.x, and prints what it saw as JSON.

Usage: buy.py URL handshake|sse|stateless tool|prompt|resource
"""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from importlib.metadata import version
from urllib.request import ProxyHandler, build_opener

import mcp
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

ProtocolError = getattr(mcp, "MCPError", None) or mcp.McpError

REQUESTS = {
    "tool": lambda client, extra: client.call_tool("echo", {"message": "hi", **extra}),
    "prompt": lambda client, extra: client.get_prompt("args-prompt", {"city": "Oslo", **extra}),
    "resource": lambda client, _: client.read_resource("demo://resource/dynamic/text/1"),
}


def as_json(model):
    return model.model_dump(mode="json", by_alias=True)


@asynccontextmanager
async def connect(url, way):
    """Gives a client and the revision that it agreed on."""
    if way == "stateless":
        async with mcp.Client(url) as client:
            yield client, client.protocol_version
        return
    transport = sse_client(f"{url}/sse") if way == "sse" else streamable_http_client(url)
    async with transport as (read, write, *_), mcp.ClientSession(read, write) as session:
        yield session, as_json(await session.initialize())["protocolVersion"]


async def sentence_and_offer(request):
    """A tool's offer is a result, and any other is an error."""
    try:
        result = as_json(await request)
    except ProtocolError as refusal:
        return refusal.error.message, refusal.error.data
    assert result["isError"], result
    return result["content"][0]["text"], result["_meta"]["tollbar/payment-required"]


def pay_with_play_money(payment_url):
    browser = build_opener(ProxyHandler({}))
    checkout_url = browser.open(payment_url, b"rail=test&amount=5").url
    browser.open(checkout_url, b"")


async def buy(url, way, kind):
    request = REQUESTS[kind]
    async with connect(url, way) as (client, revision):
        await client.list_tools()
        sentence, offer = await sentence_and_offer(request(client, {}))
        pay_with_play_money(offer["payment_url"])
        paid = await request(client, {"payment_key": offer["key"]} if way == "stateless" else {})
        return {"sdk": version("mcp"), "revision": revision, "sentence": sentence, "paid": as_json(paid)}


print(json.dumps(asyncio.run(buy(*sys.argv[1:]))))
