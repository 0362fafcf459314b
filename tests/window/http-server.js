// An MCP server on the official SDK, on loopback only: node http-server.js PORT
// It prints its URL, then a line for each request. Its `upgrade` tool changes what it offers.

import { createServer } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const tool = (name, description, properties = {}) => ({
  name,
  description,
  inputSchema: { type: "object", properties },
});

const upgrade = tool("upgrade", "Moves to the next version");
let tools = [tool("forecast", "Tomorrow's weather"), upgrade];

function newServer() {
  const server = new Server({ name: "weather", version: "1.0.0" }, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { sendNotification }) => {
    if (params.name === "upgrade") {
      tools = [
        tool("forecast", "The weather", { days: { type: "integer" } }),
        upgrade,
        tool("history", "Past weather"),
      ];
      await sendNotification({ method: "notifications/tools/list_changed" });
    }
    return { content: [{ type: "text", text: "sunny" }] };
  });
  return server;
}

const listener = createServer(async (request, response) => {
  console.log(`${request.method} ${request.url} ${request.headers.authorization}`);
  if (request.method !== "POST") return response.writeHead(405).end();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await newServer().connect(transport);
  await transport.handleRequest(request, response);
});

listener.listen(Number(process.argv[2]), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${listener.address().port}/mcp`);
});
