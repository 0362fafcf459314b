"""Calls a tool with the official SDK, asking for progress, and prints the length of each answer's text or "failed".

Usage: call.py URL TOOL ARGUMENTS TIMES
"""

import asyncio
import json
import sys

import mcp
from mcp.client.streamable_http import streamable_http_client

ProtocolError = getattr(mcp, "MCPError", None) or mcp.McpError


async def ignore_progress(*_):
    pass


async def length_of_answer(session, tool, arguments):
    try:
        result = await asyncio.wait_for(session.call_tool(tool, arguments, progress_callback=ignore_progress), 20)
    except (ProtocolError, TimeoutError):
        return "failed"
    return len(result.content[0].text)


async def call(url, tool, arguments, times):
    async with streamable_http_client(url) as (read, write, *_), mcp.ClientSession(read, write) as session:
        await session.initialize()
        return [await length_of_answer(session, tool, json.loads(arguments)) for _ in range(int(times))]


print(json.dumps(asyncio.run(call(*sys.argv[1:]))))
