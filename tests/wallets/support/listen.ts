import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** `undefined` drops the connection. */
export type Answer = { status: number; json: unknown } | undefined;

/** Serves JSON on loopback until the test ends, and gives the origin. */
export async function listen(answer: (request: IncomingMessage, body: string) => Promise<Answer>): Promise<string> {
  const server = createServer(async (request, response) => {
    const answered = await request
      .toArray()
      .then((chunks) => answer(request, Buffer.concat(chunks).toString()))
      .catch((error) => ({ status: 500, json: { error: `${error}` } }));
    if (!answered) return void request.socket.destroy();
    response.writeHead(answered.status, { "content-type": "application/json" }).end(JSON.stringify(answered.json));
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
