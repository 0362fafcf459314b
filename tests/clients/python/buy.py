"""Buys one call with the official SDK, 1.x or 2.x, and prints both results as JSON: buy.py URL"""

import asyncio
import json
import sys
from importlib.metadata import version
from urllib.request import ProxyHandler, build_opener

from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client


def pay_with_play_money(payment_url):
    browser = build_opener(ProxyHandler({}))
    checkout_url = browser.open(payment_url, b"rail=test&amount=5").url
    browser.open(checkout_url, b"")


async def echo(session):
    result = await session.call_tool("echo", {"message": "hi"})
    return result.model_dump(mode="json", by_alias=True)


async def buy(url):
    async with streamable_http_client(url) as (read, write, *_), ClientSession(read, write) as session:
        await session.initialize()
        await session.list_tools()
        unpaid = await echo(session)
        pay_with_play_money(unpaid["_meta"]["tollbar/payment-required"]["payment_url"])
        return {"sdk": version("mcp"), "unpaid": unpaid, "paid": await echo(session)}


print(json.dumps(asyncio.run(buy(sys.argv[1]))))
