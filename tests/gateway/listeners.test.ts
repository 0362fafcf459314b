import { describe, expect, test } from "vitest";
import { Caller } from "../support/caller";
import { payWithPlayMoney } from "../support/checkout";
import { redirectOf, send, submit } from "../support/http";
import { CHECKOUT_URL, Provider } from "../support/provider";
import { publishServer } from "../support/publish";
import { openShop, PRICE } from "../support/shop";

const ADDRESS = "https://tollbar.test";
const HOST = { host: "tollbar.test" };

async function statusWith(caller: Caller, headers: Record<string, string>): Promise<number> {
  return (await caller.with(headers).request("ping")).status;
}

describe("the local listener", () => {
  test("answers only to loopback hosts and origins", async () => {
    const { tollbar, stranger, newProspect } = await openShop();
    expect(await statusWith(stranger, { host: `localhost:${tollbar.port}`, origin: "http://localhost:6274" })).toBe(
      200,
    );

    for (const host of ["rebound.test", "localhost.rebound.test", `127.0.0.1.rebound.test:${tollbar.port}`]) {
      expect.soft(await statusWith(stranger, { host }), host).toBe(403);
    }
    for (const origin of ["https://elsewhere.test", "null"]) {
      expect.soft(await statusWith(stranger, { origin }), origin).toBe(403);
    }
    expect((await send((await newProspect()).paymentUrl, { headers: { host: "rebound.test" } })).status).toBe(403);
  });

  test("builds links from its own address, whatever a proxy's headers say", async () => {
    const { tollbar, stranger } = await openShop();
    const proxied = stranger.with({ "x-forwarded-host": "elsewhere.test", "x-forwarded-proto": "https" });

    expect(new URL((await proxied.call("echo")).offer.payment_url).origin).toBe(tollbar.origin);
  });
});

describe("the public listener", () => {
  /** The tests stand in for the tunnel: they call the loopback port with the public name as `Host`. */
  async function publishedShop() {
    const shop = await openShop();
    const { port } = await shop.tollbar.json<{ port: number }>("publish", "address", ADDRESS, "--port", "0");
    await publishServer(shop.tollbar, "shop");
    const tunnel = `http://127.0.0.1:${port}`;
    const viaTunnel = (url: string) => tunnel + new URL(url).pathname;
    return { ...shop, viaTunnel, visitor: new Caller(`${tunnel}/mcp/shop`, HOST) };
  }

  test("answers only to the public host and origin, which the local one refuses", async () => {
    const { tollbar, stranger, visitor } = await publishedShop();
    await tollbar.run("server", "mode", "shop", "live");

    expect(await statusWith(visitor, { origin: ADDRESS })).toBe(200);
    expect(await statusWith(visitor, { host: "localhost" })).toBe(403);
    expect(await statusWith(visitor, { origin: "http://localhost" })).toBe(403);
    expect(await statusWith(stranger, HOST)).toBe(403);
  });

  test("serves a server only while it is published, and closes with the address", async () => {
    const { tollbar, visitor, newBuyer } = await publishedShop();
    const guest = visitor.withKey((await newBuyer()).issued.key);
    expect((await guest.call("echo")).status).toBe(200);

    await tollbar.run("unpublish", "server", "shop");
    expect((await guest.call("echo")).status).toBe(404);
    await tollbar.run("unpublish", "address");
    await expect(guest.call("echo")).rejects.toThrow(/ECONNREFUSED/);
  });

  test("sells a test-mode server only to keys that the owner issued", async () => {
    const { visitor, newProspect } = await publishedShop();
    const prospect = await newProspect();
    await payWithPlayMoney(prospect.paymentUrl);

    expect((await visitor.call("echo")).status).toBe(401);
    expect((await visitor.withKey(prospect.key).call("echo")).status).toBe(401);
  });

  test("has no test rail", async () => {
    const { visitor, viaTunnel, newBuyer } = await publishedShop();
    const { payment_url } = (await visitor.withKey((await newBuyer("0.001")).issued.key).call("echo")).offer;

    expect((await submit(viaTunnel(payment_url), { rail: "test", amount: "5" }, HOST)).status).toBe(400);
    expect((await send(viaTunnel(`${ADDRESS}/webhooks/test/test`), { headers: HOST, body: "{}" })).status).toBe(404);
  });

  test("makes a live sale with links to the public address, also after a restart", async () => {
    const { tollbar, visitor, viaTunnel } = await publishedShop();
    const provider = await Provider.connect(tollbar, ["--live"]);
    await tollbar.run("server", "mode", "shop", "live");
    await tollbar.restart();
    const { payment_url, key } = (await visitor.call("echo")).offer;
    const checkout = redirectOf(await submit(viaTunnel(payment_url), { rail: "custom", amount: "5" }, HOST));
    const { reference, return_url } = Object.fromEntries(new URL(checkout).searchParams);

    expect(checkout).toContain(CHECKOUT_URL);
    for (const link of [payment_url, return_url, provider.webhookUrl]) expect(link).toContain(`${ADDRESS}/`);
    const data = { payment_id: "p1", reference, amount_micros: 5_000_000, currency: "USD" };
    const { body, headers } = provider.sign({ type: "payment.succeeded", data });
    expect((await send(viaTunnel(provider.webhookUrl), { body, headers: { ...headers, ...HOST } })).status).toBe(200);
    expect((await visitor.withKey(key).call("echo")).receipt?.charged_micros).toBe(PRICE);
  });
});
