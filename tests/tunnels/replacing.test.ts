import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import type { PublicListener } from "../../ui/src/api/generated";
import { Caller } from "../support/caller";
import { openShop } from "../support/shop";
import { listen } from "../wallets/support/listen";
import { goLive, publicListener, untilTunnel } from "./support/public";
import { openSshShop } from "./support/ssh-shop";

/** The owner's own proxy on loopback, and its address. `host` replaces the `Host` header. */
async function startProxy(target: { port: number }, host?: string): Promise<string> {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, host: host ?? incoming.headers.host };
    const options = { host: "127.0.0.1", port: target.port, path: incoming.url, method: incoming.method, headers };
    const forwarded = request({ ...options, agent: false }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    incoming.pipe(forwarded.on("error", () => outgoing.writeHead(502).end()));
  });
  onTestFinished(() => proxy.close().closeAllConnections());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
}

async function shopBehindProxy() {
  const { tollbar } = await openShop();
  const target = { port: 0 };
  const address = await startProxy(target);
  target.port = (await tollbar.json<PublicListener>("publish", "address", address, "--port", "0")).port;
  await goLive(tollbar);
  return { tollbar, target, address };
}

const statusAt = async (address: string) => (await new Caller(`${address}/mcp/shop`).call("echo")).status;

test("an address that works is not replaced by one that does not lead here", async () => {
  const { tollbar, target, address } = await shopBehindProxy();
  const attempts: [string[], string][] = [
    [[await listen(async () => undefined)], "cannot be reached"],
    [[await listen(async () => ({ status: 200, json: {} }))], "not with this Tollbar's signature"],
    [[await startProxy(target, "localhost")], "Host header"],
    [[await startProxy(tollbar)], "published or not"],
    [[await startProxy(target), "--port", "0"], `leads to port ${target.port}`],
  ];

  for (const [words, cause] of attempts) {
    const refusal = await tollbar.refusal("publish", "address", ...words);
    expect(refusal).toContain(cause);
    expect(refusal).toMatch(/stays as it was.*unpublish address/s);
    expect(await publicListener(tollbar)).toMatchObject({ address, port: target.port, listening: true });
    expect(await statusAt(address)).toBe(402);
  }
});

test("the old address serves while a new one is tried, and gives way once that answers", async () => {
  const { tollbar, target, address } = await shopBehindProxy();
  let meanwhile = 0;
  const slow = await listen(async () => {
    meanwhile = await statusAt(address);
    return undefined;
  });
  await tollbar.refusal("publish", "address", slow);
  expect(meanwhile).toBe(402);

  const next = await startProxy(target);
  await tollbar.run("publish", "address", next);
  expect([await statusAt(next), await statusAt(address)]).toEqual([402, 403]);
});

test("an address that does not work can be replaced by one that is not set up yet", async () => {
  const { tollbar, target } = await shopBehindProxy();
  const unready = await listen(async () => undefined);
  target.port = Number(new URL(unready).port);
  await tollbar.run("publish", "address", unready);

  expect(await publicListener(tollbar)).toMatchObject({ address: unready });
});

test("a connected tunnel stays when its replacement's address does not answer", async () => {
  const { tollbar, host, visitor, tls } = await openSshShop();
  const dead = await listen(async () => undefined);
  const mistyped = host.command().map((word) => (word === host.address ? dead : word));

  for (const words of [["publish", "address", dead], mistyped]) {
    expect(await tollbar.refusal(...words)).toContain("stays as it was");
    expect(await untilTunnel(tollbar, "connected")).toMatchObject({ address: host.address });
    expect((await visitor.call("echo", {}, tls)).status).toBe(402);
  }
});
