import { onTestFinished } from "vitest";
import { HANDSHAKE, STATELESS } from "../clients/connect";
import { pythonWithSdk } from "../clients/installed";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";

export interface Sdk {
  name: string;
  command: [string, string];
  newestRevision: string;
}

export const SDKS = {
  typescript1: {
    name: "TypeScript SDK 1",
    command: [process.execPath, testsPath("real-servers/sdk/server.js")],
    newestRevision: HANDSHAKE,
  },
  python1: {
    name: "Python SDK 1",
    command: [pythonWithSdk(1), testsPath("real-servers/sdk/server.py")],
    newestRevision: HANDSHAKE,
  },
  python2: {
    name: "Python SDK 2",
    command: [pythonWithSdk(2), testsPath("real-servers/sdk/server.py")],
    newestRevision: STATELESS,
  },
} satisfies Record<string, Sdk>;

export const HTTP_TRANSPORTS = {
  stateful: "Streamable HTTP with sessions",
  stateless: "Streamable HTTP without sessions",
  sse: "HTTP+SSE",
};

export type HttpTransport = keyof typeof HTTP_TRANSPORTS;

const SECRET = "open-sesame";
export const SECRET_HEADER = ["--header", `X-Secret: ${SECRET}`];

export function stdioCommand(sdk: Sdk, revision = sdk.newestRevision): string[] {
  return [...sdk.command, revision, "stdio"];
}

/** For `server add`: a command that Tollbar launches and then calls over HTTP. */
export function launchedOnPort({ command, newestRevision }: Sdk): string[] {
  const flags = ["--url", "http://127.0.0.1:{port}/mcp", ...SECRET_HEADER, "--env", `SECRET=${SECRET}`];
  return [...flags, "--", ...command, newestRevision, "stateful", "{port}"];
}

/** A server on loopback that Tollbar did not launch. It ends with the test. */
export async function startRemote(sdk: Sdk, transport: HttpTransport, revision = sdk.newestRevision) {
  const [interpreter, script] = sdk.command;

  async function listen(port: string) {
    const program = new Program(interpreter, [script, revision, transport, port], { env: { SECRET } });
    onTestFinished(async () => void (await program.end("SIGKILL")));
    const [, taken = ""] = await program.printed(/^listening on (\d+)\n/);
    return { program, port: taken };
  }

  let running = await listen("0");
  return {
    url: `http://127.0.0.1:${running.port}/${transport === "sse" ? "sse" : "mcp"}`,
    async restart() {
      await running.program.end("SIGKILL");
      running = await listen(running.port);
    },
  };
}
