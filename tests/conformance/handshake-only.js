// Makes a stdio server of both eras speak only the older one: handshake-only.js COMMAND [ARG]...
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [command, ...args] = process.argv.slice(2);
const server = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
server.on("close", (code) => process.exit(code ?? 1));
// Whole lines, so that a refusal never lands inside one of the server's messages.
createInterface(server.stdout).on("line", (line) => console.log(line));

for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  if (method === "server/discover") {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } }));
  } else {
    server.stdin.write(`${line}\n`);
  }
}
server.stdin.end();
