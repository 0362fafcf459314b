// The unpaid gateways that Tollbar is timed against. `make bench` installs them.

import { onTestFinished } from "vitest";
import { Caller } from "../support/caller";
import { ECHO_SERVER } from "../support/load";
import { testsPath } from "../support/paths";
import { takePort } from "../support/ports";
import { Program } from "../support/program";
import { until } from "../support/until";
import type { Endpoint } from "./meter";

export const REVISION = "2025-06-18";

async function start(command: string, args: string[], env: NodeJS.ProcessEnv = {}): Promise<Endpoint> {
  const { port, release } = await takePort();
  await release();
  // supergateway ends when its input does.
  const options = { env: { PATH: process.env.PATH, ...env }, stdin: null };
  const program = new Program(command, [...args, "--port", `${port}`], options);
  onTestFinished(async () => void (await program.end("SIGKILL")));
  const caller = new Caller(`http://127.0.0.1:${port}/mcp`);
  await until(`${command} listens`, () => caller.request("ping").catch(() => undefined));
  const { headers } = await caller.initialize(REVISION);
  const session = headers["mcp-session-id"];
  const inSession = { "mcp-protocol-version": REVISION, ...(session && { "mcp-session-id": `${session}` }) };
  await caller.with(inSession).notify("notifications/initialized");
  return { url: caller.url, headers: inSession, pid: program.pid };
}

export function startDcc(): Promise<Endpoint> {
  const alone = ["--no-register", "--gateway-port", "0", "--gateway-remote-port", "0", "--no-admin"];
  const args = ["translate", "--stdio", ECHO_SERVER, "--host", "127.0.0.1", ...alone];
  const quiet = { OTEL_SDK_DISABLED: "true", DCC_MCP_LOG_LEVEL: "error" };
  return start(testsPath(".cache/peers/bin/dcc-mcp-server"), args, quiet);
}

export function startSupergateway(): Promise<Endpoint> {
  const script = testsPath(".cache/peers/node_modules/supergateway/dist/index.js");
  const args = ["--stdio", `exec ${ECHO_SERVER}`, "--outputTransport", "streamableHttp", "--stateful"];
  return start(process.execPath, ["--import", testsPath("bench/loopback.js"), script, ...args, "--logLevel", "none"]);
}
