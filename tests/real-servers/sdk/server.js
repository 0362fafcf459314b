// A server on the TypeScript SDK 1 that speaks one revision: server.js REVISION stdio|stateful|stateless|sse [PORT]
// Over HTTP it answers only requests whose X-Secret header is $SECRET.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const [revision, transportName, port] = process.argv.slice(2);
const sessions = new Map();
const saying = (text) => ({ content: [{ type: "text", text }] });

// The SDK has no setting for this. It checks headers against this list, and agrees to what `initialize` asks for.
SUPPORTED_PROTOCOL_VERSIONS.splice(0, Infinity, revision);

async function serveOn(transport) {
  const mcp = new McpServer({ name: "typescript", version: "1" });
  mcp.registerTool("add", { inputSchema: { a: z.number(), b: z.number() } }, ({ a, b }) => saying(`${a + b}`));
  mcp.registerTool("greet", {}, async () => {
    const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
    const { content } = await mcp.server.elicitInput({ message: "Who are you?", requestedSchema });
    return saying(`Hello, ${content.name}!`);
  });
  // The SDK calls a handler that is already there before its own.
  transport.onmessage = ({ method, params }) => {
    if (method === "initialize") params.protocolVersion = revision;
  };
  await mcp.connect(transport);
  return transport;
}

const handlers = {
  async stateless(request, response) {
    if (request.method !== "POST") return response.writeHead(405).end();
    await (await serveOn(new StreamableHTTPServerTransport())).handleRequest(request, response);
  },

  async stateful(request, response) {
    const id = request.headers["mcp-session-id"];
    const options = { sessionIdGenerator: randomUUID, onsessioninitialized: (id) => sessions.set(id, transport) };
    const transport = id ? sessions.get(id) : await serveOn(new StreamableHTTPServerTransport(options));
    if (!transport) return response.writeHead(404).end();
    await transport.handleRequest(request, response);
  },

  async sse(request, response) {
    if (request.method === "GET") {
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      return serveOn(transport);
    }
    const transport = sessions.get(request.url.split("sessionId=")[1]);
    if (!transport) return response.writeHead(404).end();
    await transport.handlePostMessage(request, response);
  },
};

if (transportName === "stdio") {
  await serveOn(new StdioServerTransport());
} else {
  const http = createServer((request, response) => {
    if (request.headers["x-secret"] !== process.env.SECRET) return response.writeHead(401).end();
    handlers[transportName](request, response);
  });
  http.listen(Number(port), "127.0.0.1", () => console.log(`listening on ${http.address().port}`));
}
