// An MCP server on stdio whose `export` tool takes every kind of argument. `upgrade` renames `rows` to `count`.

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

let counter = "rows";

function tools() {
  const properties = {
    [counter]: { type: "integer", minimum: 1, default: 10 },
    format: { type: "string", enum: ["text", "csv", "pdf"], default: "text" },
    tables: { type: "array", items: { type: "string" }, default: [] },
    options: { type: "object", properties: { zipped: { type: "boolean", default: false } } },
    title: { type: "string" },
  };
  return [
    { name: "export", description: "Exports tables", inputSchema: { type: "object", properties } },
    { name: "upgrade", description: "Moves to the next version", inputSchema: { type: "object" } },
  ];
}

const server = new Server({ name: "exports", version: "1.0.0" }, { capabilities: { tools: { listChanged: true } } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools() }));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  if (params.name === "upgrade") {
    counter = "count";
    await server.sendToolListChanged();
  }
  return { content: [{ type: "text", text: "done" }] };
});
await server.connect(new StdioServerTransport());
