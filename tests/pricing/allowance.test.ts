import { describe, expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { payWithPlayMoney } from "../support/checkout";
import { HOUR } from "../support/clock";
import { serveAtNoon, sharedGateway } from "../support/gateway";
import type { Headers } from "../support/http";
import { Provider } from "../support/provider";
import { addSearchShop, CENT, statusesOf, tally } from "../support/search-shop";
import { times } from "../support/times";
import { throughTunnel } from "../support/tunnel";

const gateway = sharedGateway();

async function freePerDay(calls: number, tollbar = gateway(), flags: string[] = []) {
  const shop = await addSearchShop(tollbar, { flags });
  await shop.setPrice("0.01", "--free-per-day", `${calls}`);
  return shop;
}

/** What each of so many calls is charged. A free one has no receipt. */
async function charges(buyer: Caller, count: number, tool = "search") {
  const charged = [];
  while (charged.length < count) {
    const { said, receipt, text } = await buyer.call(tool);
    expect(said, text).toBe("found");
    charged.push(receipt?.charged_micros);
  }
  return charged;
}

test("each buyer has an allowance of their own for each tool, which all their keys share", async () => {
  const { tollbar, name, stranger, newBuyer } = await freePerDay(2);
  await tollbar.run("price", "set", name, "browse", "0.01", "--free-per-day", "1");
  const [first, second] = [await newBuyer(), await newBuyer()];
  const { key } = await tollbar.json<{ key: string }>("key", "add", second.issued.buyer);

  expect(await statusesOf(stranger, 3)).toEqual([200, 200, 402]);
  expect(await charges(first, 3)).toEqual([undefined, undefined, CENT]);
  expect(await charges(first, 2, "browse")).toEqual([undefined, CENT]);
  expect(await charges(second, 1)).toEqual([undefined]);
  expect(await charges(stranger.withKey(key), 2)).toEqual([undefined, CENT]);
});

test("the allowance covers only calls at the base price", async () => {
  const { addRule, stranger } = await freePerDay(1);
  await addRule("0.05", "limit > 100");
  await addRule("free", "limit <= 1");

  expect(await statusesOf(stranger, 1, { limit: 500 })).toEqual([402]);
  expect(await statusesOf(stranger, 1, {})).toEqual([402]);
  expect(await statusesOf(stranger, 2, { limit: 1 })).toEqual([200, 200]);
  expect(await statusesOf(stranger, 2, { limit: 50 })).toEqual([200, 402]);
});

test("the allowance does not cover a call whose units are unknown", async () => {
  const { setPrice, stranger } = await freePerDay(1);
  await setPrice("0.001", "--per", "limit", "--ceiling", "1");

  expect(await statusesOf(stranger, 1)).toEqual([402]);
  expect(await statusesOf(stranger, 2, { limit: 5 })).toEqual([200, 402]);
});

test("a stranger who pays becomes a buyer with an allowance of their own", async () => {
  const { stranger } = await freePerDay(1);
  await stranger.call("search");
  const { key, payment_url } = (await stranger.call("search")).offer;
  await payWithPlayMoney(payment_url);

  expect(await charges(stranger.withKey(key), 2)).toEqual([undefined, CENT]);
});

test("failed calls use none of the allowance", async () => {
  const { stranger } = await freePerDay(1);
  for (let call = 0; call < 3; call++)
    expect((await stranger.call("search", { fail: true })).said).toBe("it went wrong");

  expect(await statusesOf(stranger, 2)).toEqual([200, 402]);
});

test("of forty calls at once on an allowance of ten, ten run", async () => {
  const { stranger, fixture } = await freePerDay(10);

  expect(tally(await times(40, () => stranger.call("search")))).toEqual({ 200: 10, 402: 30 });
  expect(fixture.runs()).toHaveLength(10);
});

test("a changed allowance counts the calls already made, and zero removes it", async () => {
  const { setPrice, stranger, item } = await freePerDay(2);
  await statusesOf(stranger, 2);
  await setPrice("0.02", "--free-per-day", "3");
  expect(await statusesOf(stranger, 2)).toEqual([200, 402]);

  await setPrice("0.02", "--free-per-day", "0");
  expect(await item()).toMatchObject({ free_per_day: 0 });
});

test.for(["SIGTERM", "SIGKILL"] as const)("what is used stays used after %s", async (signal) => {
  const { tollbar, stranger, newBuyer } = await freePerDay(3, (await serveAtNoon()).tollbar);
  const buyer = await newBuyer();
  await Promise.all([statusesOf(stranger, 2), charges(buyer, 2)]);
  await tollbar.restart(signal);

  expect(await statusesOf(stranger, 2)).toEqual([200, 402]);
  expect(await charges(buyer, 2)).toEqual([undefined, CENT]);
  await tollbar.run("audit");
});

test("allowances and the server's cap start anew at midnight UTC, whatever the computer's time zone", async () => {
  const { tollbar, clock } = await serveAtNoon();
  const { stranger, newBuyer } = await freePerDay(1, tollbar, ["--stranger-calls-per-day", "1"]);
  await tollbar.owner.end("SIGTERM");
  await tollbar.serve({ TZ: "Asia/Tokyo" });
  const buyer = await newBuyer();
  await Promise.all([stranger.call("search"), buyer.call("search")]);

  clock.advance(11 * HOUR);
  expect([await statusesOf(stranger, 1), await charges(buyer, 1)]).toEqual([[402], [CENT]]);
  clock.advance(2 * HOUR);
  expect(await statusesOf(stranger, 2)).toEqual([200, 402]);
  expect(await charges(buyer, 2)).toEqual([undefined, CENT]);
});

test("on the local listener all strangers are one, whatever their headers say", async () => {
  const { tollbar, name, stranger } = await freePerDay(1);
  await throughTunnel(tollbar, name, "--forwarding", "cloudflare");
  await stranger.call("search");

  expect(await statusesOf(stranger.with({ "cf-connecting-ip": "203.0.113.7" }), 1)).toEqual([402]);
});

describe("on the public listener", () => {
  async function published(forwarding: string, ...flags: string[]) {
    const shop = await freePerDay(1, gateway(), flags);
    await Provider.connect(shop.tollbar, ["--live"]);
    await shop.tollbar.run("server", "mode", shop.name, "live");
    const visitor = await throughTunnel(shop.tollbar, shop.name, "--forwarding", forwarding);
    const status = async (headers: Headers) => (await visitor.with(headers).call("search")).status;
    return { ...shop, visitor, status };
  }

  const cloudflare = (address: string) => ({ "cf-connecting-ip": address });
  const forwarded = (addresses: string) => ({ "x-forwarded-for": addresses });

  test("with no forwarding, all strangers are one", async () => {
    const { status } = await published("none");

    expect(await status({})).toBe(200);
    expect(await status({ ...cloudflare("203.0.113.7"), ...forwarded("203.0.113.7") })).toBe(402);
  });

  test("behind Cloudflare, only CF-Connecting-IP tells strangers apart", async () => {
    const { status } = await published("cloudflare");

    expect(await status(cloudflare("203.0.113.7"))).toBe(200);
    expect(await status({ ...cloudflare("203.0.113.7"), ...forwarded("198.51.100.1") })).toBe(402);
    expect(await status(cloudflare("203.0.113.8"))).toBe(200);
  });

  test("behind a proxy, only the last X-Forwarded-For value tells strangers apart", async () => {
    const { status } = await published("forwarded-for");

    expect(await status(forwarded("203.0.113.7"))).toBe(200);
    expect(await status(forwarded("198.51.100.1, 203.0.113.7"))).toBe(402);
    expect(await status(forwarded("203.0.113.7:51234"))).toBe(402);
    expect(await status({ ...forwarded("203.0.113.7"), ...cloudflare("198.51.100.1") })).toBe(402);
    expect(await status(forwarded("203.0.113.7, 203.0.113.8"))).toBe(200);
  });

  test("strangers whose address is missing or unreadable are all one", async () => {
    const { status } = await published("forwarded-for");

    expect(await status({})).toBe(200);
    expect(await status(forwarded("unknown"))).toBe(402);
    expect(await status(forwarded("203.0.113.7, "))).toBe(402);
  });

  test("an IPv6 /64 is one stranger, and an IPv4 address is itself in IPv6 form", async () => {
    const { status } = await published("cloudflare");

    expect(await status(cloudflare("2001:db8:0:1::1"))).toBe(200);
    expect(await status(cloudflare("2001:DB8:0:1:ffff:ffff:ffff:ffff"))).toBe(402);
    expect(await status(cloudflare("2001:db8:0:2::1"))).toBe(200);
    expect(await status(cloudflare("203.0.113.7"))).toBe(200);
    expect(await status(cloudflare("::ffff:203.0.113.7"))).toBe(402);
  });

  test("all strangers together stay under the server's cap, which leaves buyers alone", async () => {
    const { tollbar, name, visitor, status } = await published("cloudflare", "--stranger-calls-per-day", "5");
    const crowd = await times(20, (index) => visitor.with(cloudflare(`203.0.113.${index}`)).call("search"));
    expect(tally(crowd)).toEqual({ 200: 5, 402: 15 });

    const { key } = await tollbar.createKey("Partner", "--live");
    expect(await statusesOf(visitor.withKey(key), 2)).toEqual([200, 402]);
    await tollbar.run("server", "set", name, "--stranger-calls-per-day", "6");
    expect([await status(cloudflare("198.51.100.1")), await status(cloudflare("198.51.100.2"))]).toEqual([200, 402]);
  });
});
