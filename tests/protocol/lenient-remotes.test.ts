// Remote servers that ordinary HTTP clients and the official MCP clients get on with.

import type { ServerResponse } from "node:http";
import { setTimeout as pause } from "node:timers/promises";
import { brotliCompressSync, createGzip, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { answerPlainly, type Exchange, ScriptedRemote } from "../support/scripted-remote";
import { customersOf } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

const JSON_TYPE = { "content-type": "application/json" };
const STREAM_TYPE = { "content-type": "text/event-stream" };

type Handler = (exchange: Exchange) => unknown;

/** Adds a remote and buys one call. Gives the result's text, or else the error's. */
async function buyFrom(url: string, { tollbar = Tollbar.forTest(), flags = [] as string[] } = {}) {
  await tollbar.serve();
  await tollbar.run("server", "add", "shop", "--timeout", "10", "--url", url, ...flags);
  await tollbar.run("price", "set", "shop", "search", "0.01");
  const { said, error } = await (await customersOf(tollbar, "shop").newBuyer()).call("search");
  return said ?? error?.message;
}

/** Sends replies in its own way, and does all else plainly. */
function replying(send: (reply: string, response: ServerResponse) => unknown): Handler {
  return (exchange) => (exchange.reply ? send(exchange.reply, exchange.response) : answerPlainly(exchange));
}

function compressing(encoding: string, compress: (text: string) => Buffer): Handler {
  return replying((reply, response) =>
    response.writeHead(200, { ...JSON_TYPE, "content-encoding": encoding }).end(compress(reply)),
  );
}

/** HTTP+SSE. `onOther` takes what is neither a GET nor a message, and may open a stream too. */
function oldSse(onOther: (exchange: Exchange, openStream: () => void) => unknown, opening = ""): Handler {
  const streams: ServerResponse[] = [];
  return (exchange) => {
    const { verb, path, reply, response } = exchange;
    function openStream() {
      response.writeHead(200, STREAM_TYPE).write(`${opening}event: endpoint\ndata: /messages/${streams.length}\n\n`);
      streams.push(response);
    }
    if (!path.startsWith("/messages/")) return verb === "GET" ? openStream() : onOther(exchange, openStream);
    response.writeHead(202).end();
    if (reply) streams[Number(path.split("/")[2])]?.write(`data: ${reply}\n\n`);
  };
}

function answeringPosts(status: number, opening?: string): Handler {
  return oldSse(({ response }) => response.writeHead(status).end("Not here"), opening);
}

function replyingOnTheSessionsStream(): Handler {
  let stream: ServerResponse | undefined;
  return async (exchange) => {
    const { verb, method, reply, response } = exchange;
    if (verb === "GET") {
      stream = response.writeHead(200, STREAM_TYPE);
      return stream.flushHeaders();
    }
    response.setHeader("mcp-session-id", "1");
    if (method !== "tools/call") return answerPlainly(exchange);
    response.writeHead(202).end();
    // A reply that overtook the 202 would prove nothing.
    await pause(100);
    (await until("the stream is open", () => stream)).write(`data: ${reply}\n\n`);
  };
}

const MANNERS: [string, () => Handler][] = [
  [
    "refuses requests with no User-Agent",
    () => (exchange) =>
      exchange.headers["user-agent"]?.startsWith("Tollbar/")
        ? answerPlainly(exchange)
        : exchange.response.writeHead(403).end(),
  ],
  ["answers in gzip", () => compressing("gzip", gzipSync)],
  ["answers in deflate", () => compressing("deflate", deflateSync)],
  ["answers in Brotli", () => compressing("br", brotliCompressSync)],
  [
    "answers on a compressed stream that stays open",
    () =>
      replying((reply, response) => {
        const gzip = createGzip();
        gzip.pipe(response.writeHead(200, { ...STREAM_TYPE, "content-encoding": "gzip" }));
        gzip.write(`data: ${reply}\n\n`);
        gzip.flush();
      }),
  ],
  ["puts each reply in an array", () => replying((reply, out) => out.writeHead(200, JSON_TYPE).end(`[${reply}]`))],
  [
    "starts its JSON with a byte order mark",
    () => replying((reply, out) => out.writeHead(200, JSON_TYPE).end(`\ufeff${reply}`)),
  ],
  [
    "starts its stream with a byte order mark",
    () => replying((reply, out) => out.writeHead(200, STREAM_TYPE).end(`\ufeffdata: ${reply}\n\n`)),
  ],
  ["replies on the session's own stream", replyingOnTheSessionsStream],
  [
    "drops the connection at a method that it does not know",
    () => (exchange) => (exchange.method === "server/discover" ? exchange.response.destroy() : answerPlainly(exchange)),
  ],
  [
    "opens a session for every first request",
    () => (exchange) => {
      const { method, headers, response } = exchange;
      const session = headers["mcp-session-id"];
      if (session && session !== "initialize") return response.writeHead(400).end();
      response.setHeader("mcp-session-id", session ?? `${method}`);
      answerPlainly(exchange);
    },
  ],
  [
    "has moved for good within its origin",
    () => (exchange) =>
      exchange.path === "/mcp"
        ? exchange.response.writeHead(301, { location: "/mcp/" }).end()
        : answerPlainly(exchange),
  ],
  ["speaks HTTP+SSE and answers a POST with its stream", () => oldSse((_, openStream) => openStream())],
  ["speaks HTTP+SSE and answers a POST with 200", () => answeringPosts(200)],
  ["speaks HTTP+SSE and answers a POST with 403", () => answeringPosts(403)],
  ["speaks HTTP+SSE and answers a POST with 500", () => answeringPosts(500)],
  ["speaks HTTP+SSE and pings before it names its endpoint", () => answeringPosts(405, "event: ping\ndata: 1\n\n")],
];

test.for(MANNERS)("a remote that %s is sold", async ([, handler]) => {
  const remote = await ScriptedRemote.start(handler());
  expect(await buyFrom(remote.url)).toBe("found");

  const taken = remote.exchanges.filter(({ method, response }) => method === "tools/call" && response.statusCode < 300);
  expect(taken).toHaveLength(1);
});

test("a remote that names revision 2024-10-07 is sold, and is sent that name", async () => {
  const remote = await ScriptedRemote.start();
  remote.introduce("2024-10-07");
  expect(await buyFrom(remote.url)).toBe("found");

  expect(remote.exchanges.at(-1)?.headers["mcp-protocol-version"]).toBe("2024-10-07");
});

test("the owner's own User-Agent replaces Tollbar's", async () => {
  const remote = await ScriptedRemote.start();
  expect(await buyFrom(remote.url, { flags: ["--header", "User-Agent: acme-reseller"] })).toBe("found");

  expect(new Set(remote.exchanges.map(({ headers }) => headers["user-agent"]))).toEqual(new Set(["acme-reseller"]));
});

test("a call that is answered with a 302 is not sent again", async () => {
  const remote = await ScriptedRemote.start((exchange) =>
    exchange.method === "tools/call"
      ? exchange.response.writeHead(302, { location: "/done" }).end()
      : answerPlainly(exchange),
  );
  expect(await buyFrom(remote.url)).toMatch(/status 302.*Nothing was charged/);

  expect(remote.exchanges.filter(({ path }) => path === "/done")).toEqual([]);
  expect(remote.count("tools/call")).toBe(1);
});

describe("with a proxy in the environment", () => {
  async function behindProxy() {
    const [tollbar, proxy] = [Tollbar.forTest(), await ScriptedRemote.start()];
    tollbar.env.HTTP_PROXY = proxy.origin;
    return { tollbar, proxy };
  }

  test("a remote is reached through it", async () => {
    // The proxy answers by itself, so the name is never looked up.
    const { tollbar, proxy } = await behindProxy();
    expect(await buyFrom("http://shop.invalid/mcp", { tollbar })).toBe("found");

    expect(proxy.exchanges.at(-1)?.path).toBe("http://shop.invalid/mcp");
  });

  test.for(["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])("a server at %s is reached directly", async (host) => {
    const [{ tollbar, proxy }, remote] = [await behindProxy(), await ScriptedRemote.start()];
    expect(await buyFrom(remote.url.replace("127.0.0.1", host), { tollbar })).toBe("found");

    expect(proxy.exchanges).toEqual([]);
  });
});

describe("a refusal", () => {
  async function refusalOf(handle: Handler) {
    return Tollbar.forTest().refusal("server", "add", "shop", "--url", (await ScriptedRemote.start(handle)).url);
  }

  test("with 403 gives the server's words, and does not blame a key", async () => {
    const refusal = await refusalOf(({ response }) => response.writeHead(403).end("Your address is not\nallowed"));

    expect(refusal).toMatch(/403: Your address is not allowed.*firewall/s);
    expect(refusal).not.toContain("key");
  });

  test("with 503 does not blame the URL", async () => {
    expect(await refusalOf(({ response }) => response.writeHead(503).end("<h1>Down</h1>"))).toMatch(/503\.\s.*failing/);
  });

  test("by a redirect to another origin names that address, without its query", async () => {
    const far = await ScriptedRemote.start();
    const refusal = await refusalOf(({ response }) => response.writeHead(308, { location: `${far.url}?k=1` }).end());

    expect(refusal).toContain(`redirects to ${far.url} with`);
    expect(far.exchanges).toEqual([]);
  });
});
