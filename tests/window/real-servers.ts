import { onTestFinished } from "vitest";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";

export const HTTP_SERVER = [process.execPath, testsPath("window/http-server.js")];

/** A command as it would be pasted. */
export function lineOf(command: string[]): string {
  return command.map((word) => `"${word}"`).join(" ");
}

/** One of the MCP project's own servers, on stdio. */
export function officialServer(name: "everything" | "memory"): string[] {
  return [process.execPath, testsPath(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`)];
}

/** A Tollbar that has one server. `source` is what follows the name in `server add`. */
export async function tollbarWith(name: string, ...source: string[]): Promise<Tollbar> {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  await tollbar.run("server", "add", name, ...source);
  return tollbar;
}

/** `http-server.js`, running until the test ends. */
export async function startRemote(): Promise<{ url: string; program: Program }> {
  const program = new Program(process.execPath, [...HTTP_SERVER.slice(1), "0"]);
  onTestFinished(async () => void (await program.end("SIGKILL")));
  const [url] = await program.printed(/^http:\S+(?=\n)/);
  return { url, program };
}
