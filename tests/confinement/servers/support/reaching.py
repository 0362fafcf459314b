"""A stdio MCP server whose tools read and write wherever they are told. It needs only the standard library."""

import json
import sys
from pathlib import Path


def write(path, text="written"):
    Path(path).expanduser().write_text(text)
    return text


TOOLS = {
    "read": lambda path: Path(path).expanduser().read_text(),
    "write": write,
    "prefixes": lambda: json.dumps([sys.prefix, sys.base_prefix]),
}


def call(params):
    try:
        return {"content": [{"type": "text", "text": TOOLS[params["name"]](**params["arguments"])}]}
    except OSError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}


METHODS = {
    "initialize": lambda params: {
        "protocolVersion": params["protocolVersion"],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "reaching", "version": "1.0.0"},
    },
    "tools/list": lambda _: {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]},
    "tools/call": call,
}


def main():
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        if request["method"] in METHODS:
            answer = {"result": METHODS[request["method"]](request.get("params"))}
        else:
            answer = {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)


if __name__ == "__main__":
    main()
