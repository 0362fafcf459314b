// Plays cloudflared, ngrok or tailscale: `client.js PROGRAM FOLDER ARGS…`. It is steered by the files in FOLDER.
// It takes the flags and prints the lines that the real one does, and relays from a loopback port in place of the provider's edge.

import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { parseArgs } from "node:util";

const [program, folder, ...args] = process.argv.slice(2);
const cue = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : undefined);
const earlierStarts = (cue("starts") ?? "").split("\n").length - 1;
const text = { type: "string" };
const flag = { type: "boolean" };

function quit(words) {
  console.error(words);
  process.exit(1);
}

function appended(headers, caller) {
  return [headers["x-forwarded-for"], caller].filter(Boolean).join(", ");
}

const clients = {
  cloudflared() {
    const options = { "no-autoupdate": flag, metrics: text, protocol: text, config: text, url: text };
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    const isNamed = positionals.join(" ") === "tunnel run";
    if (!isNamed && !(positionals.join(" ") === "tunnel" && values.url)) quit("Incorrect Usage.");
    if (isNamed && !process.env.TUNNEL_TOKEN) quit('"cloudflared tunnel run" requires the ID or name of the tunnel.');
    const hostname = isNamed ? "" : (cue("hostname") ?? `quick-${earlierStarts + 1}.trycloudflare.com`);
    let readyConnections = 0;
    const [host, port] = values.metrics.split(":");
    createServer(({ url }, response) => {
      const status = readyConnections ? 200 : 503;
      if (url === "/ready") response.writeHead(status).end(JSON.stringify({ status, readyConnections }));
      else if (url === "/quicktunnel") response.end(JSON.stringify({ hostname }));
      else response.writeHead(404).end();
    }).listen(Number(port), host);
    return {
      // A named tunnel's route is set in the dashboard.
      port: () => (isNamed ? cue("route") : new URL(values.url).port),
      forwarded: (headers, caller) => ({ "cf-connecting-ip": caller, "x-forwarded-for": appended(headers, caller) }),
      announce(isUp) {
        readyConnections = isUp ? 1 : 0;
        console.error(isUp ? "INF Registered tunnel connection connIndex=0" : "WRN Connection terminated connIndex=0");
      },
    };
  },

  ngrok() {
    const options = { log: text, "log-format": text, inspect: text, url: text };
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    if (positionals[0] !== "http" || positionals.length !== 2) quit("ERROR:  Incorrect usage.");
    const addr = `http://${positionals[1]}`;
    const isHeard = values.log === "stdout" && values["log-format"] === "json";
    const log = (lvl, msg, more) => isHeard && console.log(JSON.stringify({ lvl, msg, ...more, t: new Date() }));
    let hasStarted = false;
    return {
      port: () => new URL(addr).port,
      forwarded: (headers, caller) => ({ "x-forwarded-for": appended(headers, caller) }),
      announce(isUp) {
        if (!isUp) return log("eror", "session closed, starting reconnect loop", { obj: "tunnels.session" });
        log("info", "client session established", { obj: "tunnels.session" });
        const url = values.url ?? "https://assigned.ngrok-free.dev";
        if (!hasStarted) log("info", "started tunnel", { obj: "tunnels", name: "command_line", addr, url });
        hasStarted = true;
      },
    };
  },

  tailscale() {
    const [command, port, ...rest] = args;
    if (command !== "funnel" || !Number(port) || rest.length > 0) quit("Error: invalid argument format");
    let hasStarted = false;
    return {
      port: () => port,
      forwarded: (_, caller) => ({ "x-forwarded-for": caller, "tailscale-funnel-request": "?1" }),
      announce(isUp) {
        if (!isUp || hasStarted) return;
        hasStarted = true;
        console.log("Available on the internet:\n\nhttps://laptop.tail1234.ts.net/");
        console.log(`|-- proxy http://127.0.0.1:${port}\n\nPress Ctrl+C to exit.`);
      },
    };
  },
};

const client = clients[program]();
let isUp;

const edge = createServer((incoming, outgoing) => {
  if (!isUp) return void outgoing.writeHead(502).end();
  const { "stand-in-caller": caller = "192.0.2.1", ...sent } = incoming.headers;
  const headers = { ...sent, ...client.forwarded(sent, caller) };
  const options = { host: "127.0.0.1", port: client.port(), path: incoming.url, method: incoming.method, headers };
  const onward = request({ ...options, agent: false }, (answer) => {
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
  });
  incoming.pipe(onward.on("error", () => outgoing.destroy()));
  outgoing.on("close", () => onward.destroy());
});
await once(edge.listen(Number(cue("edge-port") ?? 0), "127.0.0.1"), "listening");

const start = { pid: process.pid, args, env: process.env, edge: `http://127.0.0.1:${edge.address().port}` };
appendFileSync(join(folder, "starts"), `${JSON.stringify(start)}\n`);
if (cue("refusal") !== undefined) quit(cue("refusal"));

setInterval(() => {
  const isOnline = cue("offline") === undefined;
  if (isOnline === isUp) return;
  isUp = isOnline;
  client.announce(isUp);
}, 20);
