import { Caller } from "./caller";
import { publishServer } from "./publish";
import type { Tollbar } from "./tollbar";

/** Publishes a server, and stands in for the tunnel: the caller uses the loopback port, with the public name as `Host`. */
export async function throughTunnel(tollbar: Tollbar, server: string, ...flags: string[]): Promise<Caller> {
  const words = ["publish", "address", "https://tollbar.test", "--port", "0", ...flags];
  const { port } = await tollbar.json<{ port: number }>(...words);
  await publishServer(tollbar, server);
  return new Caller(`http://127.0.0.1:${port}/mcp/${server}`, { host: "tollbar.test" });
}
