import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { redirectOf, send } from "../support/http";
import { commandLine, descendants, untilEnded } from "../support/processes";
import { Provider } from "../support/provider";
import { addShop, PRICE } from "../support/shop";
import { Stream } from "../support/stream";
import type { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { publicListener, untilTunnel } from "./support/public";
import { SshHost } from "./support/ssh-host";
import { openSshShop } from "./support/ssh-shop";

type SshShop = Awaited<ReturnType<typeof openSshShop>>;

function sshClients(tollbar: Tollbar): number[] {
  return descendants(tollbar.owner.pid).filter((pid) => /^(\S*\/)?ssh -N /.test(commandLine(pid)));
}

async function health({ host, tls }: SshShop): Promise<number> {
  return (await send(`${host.address}/health`, tls)).status;
}

async function untilBack(shop: SshShop): Promise<void> {
  await until("the address answers", async () => (await health(shop)) === 200);
  await untilTunnel(shop.tollbar, "connected");
}

/** A new stranger's offer, checkout, webhook and paid call, each over TLS and through the tunnel. */
async function expectSale({ host, tls, visitor }: SshShop, provider: Provider): Promise<void> {
  const { payment_url, key } = (await visitor.call("echo", {}, tls)).offer;
  const form = { body: "rail=custom&amount=5", headers: { "content-type": "application/x-www-form-urlencoded" } };
  const checkout = redirectOf(await send(payment_url, { ...form, ...tls }));
  const { reference, return_url } = Object.fromEntries(new URL(checkout).searchParams);
  for (const link of [payment_url, return_url, provider.webhookUrl]) expect(link).toContain(`${host.address}/`);

  const data = { payment_id: crypto.randomUUID(), reference, amount_micros: 5_000_000, currency: "USD" };
  const event = provider.sign({ type: "payment.succeeded", data });
  expect((await send(provider.webhookUrl, { ...event, body: `${event.body} `, ...tls })).status).not.toBe(200);
  expect((await send(provider.webhookUrl, { ...event, ...tls })).status).toBe(200);

  const paid = await visitor.withKey(key).call("echo", { text: "from afar" }, tls);
  expect([paid.said, paid.receipt?.balance_micros]).toEqual(["from afar", 5_000_000 - PRICE]);
}

test("a sale and its webhook pass through the tunnel, also after ssh is killed and after sshd restarts", async () => {
  const shop = await openSshShop();
  const { tollbar, host } = shop;
  const provider = await Provider.connect(tollbar, ["--live"]);
  await expectSale(shop, provider);

  const killed = sshClients(tollbar);
  expect(killed).toHaveLength(1);
  for (const pid of killed) process.kill(pid, "SIGKILL");
  await untilEnded(killed);
  await untilBack(shop);
  await expectSale(shop, provider);

  await host.stopSshd();
  expect((await untilTunnel(tollbar, "reconnecting")).tunnel?.problem?.message).toContain("ssh ended");
  expect(await health(shop)).toBe(502);
  await host.startSshd();
  await untilBack(shop);
  await expectSale(shop, provider);

  expect(await tollbar.earnings("--live")).toMatchObject({ received_micros: 15_000_000, earned_micros: 3 * PRICE });
  await tollbar.run("audit", "--live");
});

test("progress arrives while its call is still running, and a large call passes", async () => {
  const { tls, visitor, fixture, newBuyer } = await openSshShop();
  const buyer = visitor.withKey((await newBuyer("1", "--live")).issued.key);
  const params = { name: "echo", arguments: { held: true }, _meta: { progressToken: 1 } };
  const stream = await Stream.open(buyer.url, {
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    headers: { ...buyer.headers, "content-type": "application/json", accept: "application/json, text/event-stream" },
    ...tls,
  });

  await stream.heard("notifications/progress");
  expect(stream.soFar.result).toBeUndefined();
  fixture.release();
  expect((await stream.ended()).said).toBe("hello");
  expect((await buyer.call("echo", { text: "x".repeat(1_500_000) }, tls)).said).toHaveLength(1_500_000);
});

test("a taken remote port and an unknown host key are each named, and the earlier tunnel stays", async () => {
  const [shop, other] = await Promise.all([openSshShop(), SshHost.start()]);
  const { tollbar, host, visitor, tls } = shop;
  const squatter = createServer().listen(other.remotePort, "127.0.0.1");
  onTestFinished(() => void squatter.close());
  await once(squatter, "listening");

  for (const [command, words] of [
    [other.command(), `remote port forwarding failed for listen port ${other.remotePort}`],
    [other.command({ isKnown: false }), "Host key verification failed"],
  ] as const) {
    const refusal = await tollbar.refusal(...command);
    expect(refusal).toContain(words);
    expect(refusal).not.toContain("debug1");
    await untilBack(shop);
    expect((await publicListener(tollbar))?.address).toBe(host.address);
    expect((await visitor.call("echo", {}, tls)).offer.payment_url).toContain(host.address);
    expect(sshClients(tollbar)).toHaveLength(1);
  }
});

test("no owner function and no unpublished server is reachable, whatever the headers claim", async () => {
  const { tollbar, host, tls, visitor, newBuyer } = await openSshShop();
  const hidden = await addShop(tollbar, "hidden");
  await tollbar.run("server", "mode", "hidden", "live");
  const { key } = (await newBuyer("1", "--live")).issued;
  const local = `127.0.0.1:${tollbar.port}`;
  const forwarded = {
    "x-forwarded-for": "127.0.0.1",
    "x-forwarded-host": local,
    "x-real-ip": "127.0.0.1",
    "cf-connecting-ip": "127.0.0.1",
    forwarded: `for=127.0.0.1;host="${local}"`,
  };
  const claims: [Record<string, string>, number][] = [
    [{}, 404],
    [forwarded, 404],
    [{ host: "localhost" }, 403],
    [{ ...forwarded, host: local, origin: tollbar.origin }, 403],
  ];
  const paths = ["/", "/api", "/rpc", "/control", "/admin", "/status", "/settings.json", "/probe/guess"];
  paths.push("/s/hidden", "/mcp/hidden/sse", "/mcp/hidden/402", "/checkout/test", "/webhooks/test/test");

  for (const [headers, status] of claims) {
    const caller = visitor.withKey(key).with(headers);
    expect.soft((await caller.at(`${host.address}/mcp/hidden`).call("echo", {}, tls)).status).toBe(status);
    for (const path of paths) {
      const answers = [await send(host.address + path, { headers: caller.headers, ...tls })];
      answers.push(await caller.at(host.address + path).request("status", {}, tls));
      for (const answer of answers) expect.soft([status, 405], path).toContain(answer.status);
    }
  }
  for (const method of ["status", "server_list", "key_create", "backup"]) {
    expect.soft((await visitor.withKey(key).request(method, {}, tls)).error?.code, method).toBe(-32601);
  }
  expect(hidden.fixture.runs()).toEqual([]);
  expect((await hidden.stranger.withKey(key).call("echo")).said).toBe("hello");
});

test("a caller cannot choose its own address through the documented proxy", async () => {
  const { tollbar, tls, visitor } = await openSshShop();
  await tollbar.run("price", "set", "shop", "echo", "0.01", "--free-per-day", "1");
  const claiming = (ip: string) =>
    visitor.with({ "x-forwarded-for": ip, "cf-connecting-ip": ip }).call("echo", {}, tls);

  expect((await claiming("192.0.2.1")).said).toBe("hello");
  expect((await claiming("192.0.2.2")).offer.price_micros).toBe(PRICE);
});

test.each(["SIGTERM", "SIGKILL"] as const)("ssh ends with Tollbar on %s, and returns with it", async (signal) => {
  const shop = await openSshShop();
  const { tollbar } = shop;
  const provider = await Provider.connect(tollbar, ["--live"]);
  const children = descendants(tollbar.owner.pid);
  expect(sshClients(tollbar)).toHaveLength(1);

  await tollbar.owner.end(signal);
  await untilEnded(children);
  expect(await health(shop)).toBe(502);

  await tollbar.serve();
  await untilBack(shop);
  await expectSale(shop, provider);
});

test("unpublishing the address ends ssh", async () => {
  const shop = await openSshShop();
  await shop.tollbar.run("unpublish", "address");

  expect([sshClients(shop.tollbar), await publicListener(shop.tollbar), await health(shop)]).toEqual([[], null, 502]);
});
