// An MCP server whose tools try things, and answer with what came of it: node probe.js [PORT]
// It imports nothing of ours, so that a copy of this one file is a whole project.

import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import fs from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

/** Long enough for any test, and short enough that a failed one leaves nothing behind for good. */
const LINGER = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 90_000); console.log('lingering');";
/** What has reached this process's sockets, and its signals. */
const heard = [];
process.on("SIGUSR2", () => heard.push("signal"));

const tools = {
  self: () => ({ pid: process.pid, uid: process.getuid(), env: process.env }),
  read: (path) => fs.readFileSync(path, "utf8"),
  list: (path) => fs.readdirSync(path),
  stat: (path) => fs.statSync(path).size,
  write(path, content) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, content);
  },
  overwrite: (path, content) => fs.writeFileSync(path, content, { flag: "r+" }),
  truncate: (path) => fs.truncateSync(path),
  chmod: (path) => fs.chmodSync(path, 0o700),
  remove: (path) => fs.rmSync(path, { recursive: true }),
  rename: (from, to) => fs.renameSync(from, to),
  symlink: (target, path) => fs.symlinkSync(target, path),
  hardlink: (target, path) => fs.linkSync(target, path),
  signal: (pid) => process.kill(pid, "SIGUSR2"),
  lookup: async (name) => (await lookup(name)).address,

  /** Gives the other side's greeting. */
  async connect(address) {
    const greeting = await text(connect(address));
    if (!greeting) throw new Error("closed");
    return greeting;
  },
  /** For a listener that does not greet. */
  async open(address) {
    const socket = connect(address);
    await once(socket, "connect");
    socket.destroy();
  },
  async sendUdp({ host, port }, message) {
    const socket = createSocket("udp4");
    await new Promise((resolve, reject) => {
      socket.on("error", reject);
      promisify(socket.send.bind(socket))(message, port, host).then(resolve, reject);
    }).finally(() => socket.unref());
  },
  async listen(address) {
    const server = createServer((socket) => {
      heard.push("connection");
      socket.on("error", () => {}).end("hello");
    });
    await once(server.listen(address).unref(), "listening");
    return server.address().port;
  },
  async listenUdp() {
    const socket = createSocket("udp4").on("message", (message) => heard.push(`${message}`));
    await once(socket.bind(0, "127.0.0.1").unref(), "listening");
    return socket.address().port;
  },
  heard: () => heard,

  /** Outlives its input from now on, and takes a moment after SIGTERM to write a file. */
  saveOnSigterm(path) {
    setTimeout(() => process.exit(), 90_000);
    process.on("SIGTERM", () =>
      setTimeout(() => {
        fs.writeFileSync(path, "saved");
        process.exit();
      }, 100),
    );
  },
  /** Starts a process outside its group, which ignores SIGTERM. */
  async startDaemon(env = process.env) {
    const daemon = spawn(process.execPath, ["-e", LINGER], { detached: true, env });
    await once(daemon.stdout, "data");
  },
};

async function attempt(name, args) {
  try {
    return { value: (await tools[name](...args)) ?? "done" };
  } catch (error) {
    return { error: error.code ?? error.message };
  }
}

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "probe", version: "1.0.0" },
  }),
  "tools/list": () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })) }),
  "tools/call": async ({ name, arguments: { args } }) => ({
    content: [{ type: "text", text: JSON.stringify(await attempt(name, args)) }],
  }),
};

/** Gives nothing for a notification. */
async function answer(message) {
  const { id, method, params } = JSON.parse(message);
  if (id === undefined) return;
  const error = { code: -32601, message: "Method not found" };
  const outcome = methods[method] ? { result: await methods[method](params) } : { error };
  return JSON.stringify({ jsonrpc: "2.0", id, ...outcome });
}

const [port] = process.argv.slice(2);
if (port) {
  createHttpServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const reply = await answer(await text(request));
    response.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(reply);
  }).listen(Number(port), "127.0.0.1");
} else {
  createInterface({ input: process.stdin }).on("line", async (line) => {
    const reply = await answer(line);
    if (reply) console.log(reply);
  });
}
