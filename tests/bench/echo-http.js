// The echo server's one tool for load, over HTTP: node echo-http.js PORT

import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "echo-http", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "echo", inputSchema: { type: "object" } }] }),
  "tools/call": ({ arguments: { text } }) => ({ content: [{ type: "text", text }] }),
};

createServer(async (request, response) => {
  const { id, method, params } = await json(request).catch(() => ({}));
  if (id === undefined) return response.writeHead(request.method === "POST" ? 202 : 405).end();
  const error = { code: -32601, message: "Method not found" };
  const outcome = methods[method] ? { result: methods[method](params) } : { error };
  response.setHeader("content-type", "application/json").end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}).listen(Number(process.argv[2]), "127.0.0.1");
