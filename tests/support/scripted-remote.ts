import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Exchange {
  verb: string;
  /** As in the request line, so a whole URL if the remote is used as a proxy. */
  path: string;
  headers: IncomingHttpHeaders;
  /** The JSON-RPC method, if the body has one. */
  method?: string;
  /** What an ordinary server would reply, as JSON. Undefined unless the body is a request. */
  reply?: string;
  response: ServerResponse;
}

type Answer = { result: object } | { error: { code: number; message: string } };

export function searchTool(limit = 10) {
  return {
    name: "search",
    inputSchema: { type: "object", properties: { limit: { type: "integer", default: limit } } },
  };
}

/** Answers as a server with no sessions and no stream does. */
export function answerPlainly({ verb, reply, response }: Exchange): void {
  if (verb !== "POST") response.writeHead(405).end();
  else if (reply === undefined) response.writeHead(202).end();
  else response.writeHead(200, { "content-type": "application/json" }).end(reply);
}

/** A remote MCP server in the test's own process. The test says what it answers, and how that is sent. */
export class ScriptedRemote {
  readonly exchanges: Exchange[] = [];
  /** By method. */
  readonly answers: Record<string, Answer> = {
    "tools/list": { result: { tools: [searchTool()] } },
    "tools/call": { result: { content: [{ type: "text", text: "found" }] } },
  };
  origin = "";

  static async start(handle: (exchange: Exchange) => unknown = answerPlainly): Promise<ScriptedRemote> {
    const remote = new ScriptedRemote();
    remote.introduce("2025-06-18");
    const server = createServer(async (request, response) => {
      const { id, method } = JSON.parse((await text(request).catch(() => "")) || "{}");
      const answer = remote.answers[method] ?? { error: { code: -32601, message: "Method not found" } };
      const reply = id === undefined ? undefined : JSON.stringify({ jsonrpc: "2.0", id, ...answer });
      const { method: verb = "", url: path = "", headers } = request;
      const exchange = { verb, path, headers, method, reply, response };
      remote.exchanges.push(exchange);
      handle(exchange);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      server.close();
      server.closeAllConnections();
    });
    remote.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return remote;
  }

  get url(): string {
    return `${this.origin}/mcp`;
  }

  introduce(protocolVersion: string, capabilities: object = {}): void {
    const serverInfo = { name: "scripted", version: "1" };
    this.answers.initialize = { result: { protocolVersion, capabilities: { tools: {}, ...capabilities }, serverInfo } };
  }

  count(wanted: string): number {
    return this.exchanges.filter(({ method }) => method === wanted).length;
  }
}
