import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** Listens on a loopback port that was free, until `release` or the end of the test. */
export async function takePort(): Promise<{ port: number; release: () => Promise<void> }> {
  const server = createServer().listen(0, "127.0.0.1");
  const release = () => new Promise<void>((closed) => server.close(() => closed()));
  onTestFinished(release);
  await once(server, "listening");
  return { port: (server.address() as AddressInfo).port, release };
}
