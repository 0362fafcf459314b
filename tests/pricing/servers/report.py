"""A stdio server whose schema Pydantic writes, with $ref and anyOf."""

from enum import Enum

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel


class Format(str, Enum):
    TEXT = "text"
    CSV = "csv"


class Options(BaseModel):
    limit: int | None = 10
    format: Format = Format.TEXT


server = MCPServer("report")


@server.tool()
def report(options: Options | None = None) -> str:
    return f"{(options or Options()).limit} rows"


server.run()
