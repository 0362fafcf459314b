"""Pays for each tool with the official x402 clients, and prints the results as JSON.

Usage: pay.py URL mcp|httpx TOOL... with the wallet's private key on stdin
"""

import asyncio
import json
import sys

from eth_account import Account
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from x402 import x402Client
from x402.http.clients import x402HttpxClient
from x402.mcp import x402MCPSession
from x402.mechanisms.evm import EthAccountSigner
from x402.mechanisms.evm.exact.register import register_exact_evm_client


async def by_mcp(wallet, url, tools):
    async with streamable_http_client(url) as (read, write, _), ClientSession(read, write) as plain:
        session = x402MCPSession(plain, wallet)
        await session.initialize()
        # As a host does, which makes the SDK check results against their output schemas.
        await session.list_tools()
        calls = [await session.call_tool(tool, {}) for tool in tools]
        assert all(call.payment_response.success for call in calls), calls
        return [call.raw_result.model_dump(mode="json", by_alias=True) for call in calls]


async def by_httpx(wallet, url, tools):
    requests = [{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}} for tool in tools]
    async with x402HttpxClient(wallet, timeout=30) as http:
        return [(await http.post(f"{url}/402", json=request)).json()["result"] for request in requests]


def main(url, way, *tools):
    wallet = x402Client()
    register_exact_evm_client(wallet, EthAccountSigner(Account.from_key(sys.stdin.read())))
    pay = {"mcp": by_mcp, "httpx": by_httpx}[way]
    print(json.dumps(asyncio.run(pay(wallet, url, tools))))


main(*sys.argv[1:])
