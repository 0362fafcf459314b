"""A host on the official Python SDK, 1.x or 2.x, which keeps its credentials in a file. hosts.ts drives it.

Usage: sdk_host.py URL FILE
"""

import asyncio
import json
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import mcp
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import auth

IS_SDK_1 = version("mcp").startswith("1.")
httpx = import_module("httpx" if IS_SDK_1 else "httpx2")


class Storage:
    def __init__(self, path):
        self.path = Path(path)
        self.kept = json.loads(self.path.read_text()) if self.path.exists() else {}

    def read(self, name, model):
        return model.model_validate(self.kept[name]) if name in self.kept else None

    def write(self, name, value):
        self.kept[name] = value.model_dump(mode="json")
        self.path.write_text(json.dumps(self.kept))

    async def get_tokens(self):
        return self.read("tokens", auth.OAuthToken)

    async def set_tokens(self, tokens):
        self.write("tokens", tokens)

    async def get_client_info(self):
        return self.read("client", auth.OAuthClientInformationFull)

    async def set_client_info(self, client):
        self.write("client", client)


def say(**message):
    print(json.dumps(message), flush=True)


async def read_line():
    return (await asyncio.to_thread(sys.stdin.readline)).strip()


async def open_browser(url):
    say(consentUrl=url)


async def wait_for_callback():
    answer = dict(parse_qsl(urlsplit(await read_line()).query))
    return (answer["code"], answer["state"]) if IS_SDK_1 else auth.AuthorizationCodeResult(**answer)


async def serve(url, path):
    metadata = auth.OAuthClientMetadata(client_name="SDK", redirect_uris=["http://127.0.0.1/callback"])
    provider = OAuthClientProvider(url, metadata, Storage(path), open_browser, wait_for_callback)
    async with (
        httpx.AsyncClient(auth=provider, trust_env=False, timeout=30) as http,
        streamable_http_client(url, http_client=http) as (read, write, *_),
        mcp.ClientSession(read, write) as session,
    ):
        await session.initialize()
        say(results=[])
        while line := await read_line():
            order = json.loads(line)
            # This SDK refreshes by its own clock, and not after a 401.
            if IS_SDK_1 and order["isDayLater"]:
                provider.context.token_expiry_time = 1
            results = await asyncio.gather(*(session.call_tool("echo", {}) for _ in range(order["calls"])))
            say(results=[result.model_dump(mode="json", by_alias=True) for result in results])


asyncio.run(serve(*sys.argv[1:]))
