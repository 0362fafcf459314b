import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { filesHolding } from "../support/data-folder";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { FakeStripe } from "./fake-stripe";
import { DOLLAR, publish, shopBesideStripe, shopWithoutWebhooks, stripeShop } from "./support/shop";

function untilPointedAt(stripe: FakeStripe, address: string) {
  const isThere = () => stripe.endpoints.some(({ url, status }) => url.startsWith(address) && status === "enabled");
  return until(`an endpoint points at ${address}`, isThere);
}

test("a key of the other mode, of the wrong kind or unknown to Stripe is refused, and not repeated", async () => {
  const { tollbar, stripe, rail } = await shopBesideStripe({ live: true });
  const reasons = {
    sk_test_abc123: /test key.*live/,
    pk_live_abc123: /publishable/,
    whsec_abc123: /sk_live_/,
    sk_live_abc123: /Invalid API Key/,
  };
  for (const [key, reason] of Object.entries(reasons)) {
    const { code, stdout, stderr } = await stripe.addTo(tollbar, key).ended;
    expect.soft([code, stdout + stderr]).toEqual([1, expect.stringMatching(reason)]);
    expect.soft(stdout + stderr).not.toContain(key);
  }

  expect(await rail()).toBeUndefined();
  expect(stripe.requests).toHaveLength(1);
});

test("a new key with no API address goes to Stripe, and never to the address of the key before", async () => {
  // Whatever is meant for a public host ends at this proxy.
  const asked: unknown[] = [];
  const proxy = createServer().on("connect", (request, socket) => {
    asked.push(request.url);
    socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const tollbar = Tollbar.forTest();
  tollbar.env.HTTPS_PROXY = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const { stripe, rail } = await shopWithoutWebhooks({ tollbar });

  const key = stripe.restrictedKey();
  const { code } = await tollbar.start(["rail", "add", "stripe"], { stdin: key }).ended;
  expect(stripe.requests.filter(({ headers }) => headers.authorization?.includes(key))).toEqual([]);
  expect([code, ...new Set(asked)]).toEqual([1, "api.stripe.com:443"]);
  expect(await rail()).toMatchObject({ api_url: stripe.url, key_ending: stripe.key.slice(-4) });
});

test("a signing secret from one API address is dropped with that address", async () => {
  const [shop, other] = await Promise.all([shopBesideStripe(), FakeStripe.forTest()]);
  const { tollbar, stripe } = shop;
  await publish(shop, "https://first.test");
  await stripe.addTo(tollbar).output();
  other.fail("POST /v1/webhook_endpoints", 400, 400, 400);
  await other.addTo(tollbar).output();

  stripe.sellSomethingElse();
  expect(await stripe.deliver({ ...stripe.events[0] })).toBe(400);
});

test("a restricted key that lacks a permission is refused at set-up, with all that it lacks", async () => {
  const { tollbar, stripe, rail } = await shopBesideStripe();
  const readOnly = await stripe.addTo(tollbar, stripe.restrictedKey("POST")).ended;
  expect(readOnly.stderr + readOnly.stdout).toMatch(/write Checkout Sessions.*write refunds.*write webhook endpoints/);
  const blind = await stripe.addTo(tollbar, stripe.restrictedKey("GET /v1/disputes")).ended;
  expect(blind.stderr + blind.stdout).toContain("may not read disputes.");

  expect(await rail()).toBeUndefined();
});

test("a restricted key is tried without making anything, and needs no endpoints beside a pasted secret", async () => {
  const { tollbar, stripe, atCheckout } = await shopBesideStripe();
  await stripe.addTo(tollbar, stripe.restrictedKey()).output();
  await stripe.addTo(tollbar, `${stripe.restrictedKey("POST /v1/webhook_endpoints")} whsec_own`).output();
  expect([stripe.sessions, stripe.refunds, stripe.endpoints]).toEqual([[], [], []]);

  expect((await atCheckout()).session.status).toBe("open");
});

test("an endpoint whose making was never answered is replaced, and the owner's own is left alone", async () => {
  const shop = await shopWithoutWebhooks();
  const { stripe, owner } = shop;
  const own = stripe.dashboardEndpoint("https://first.test/webhooks/test/stripe");
  stripe.fail("POST /v1/webhook_endpoints", "lost", "lost", "lost", "lost");
  await publish(shop, "https://first.test");
  await owner("rail", "check");

  expect(stripe.endpoints).toEqual([own, expect.objectContaining({ description: "Tollbar" })]);
});

test("with a public address, one key registers an endpoint that follows the address", async () => {
  const shop = await shopBesideStripe({ live: true });
  const { tollbar, stripe, atCheckout, balances, rail } = shop;
  await publish(shop, "https://first.test");
  await stripe.addTo(tollbar).output();
  expect(await rail()).toMatchObject({ webhooks: "registered", webhook_url: stripe.endpoint.url });

  await publish(shop, "https://second.test");
  await untilPointedAt(stripe, "https://second.test");
  await tollbar.restart();
  await shop.owner("rail", "check");
  expect(stripe.endpoints).toMatchObject([{ url: "https://second.test/webhooks/live/stripe" }]);
  stripe.pay((await atCheckout()).session);
  await stripe.flush();
  expect(await balances()).toEqual([5 * DOLLAR]);
});

test("the endpoint is made when an address first comes, and is off while there is none", async () => {
  const shop = await shopWithoutWebhooks();
  const { tollbar, stripe, rail } = shop;
  expect([(await rail())?.webhooks, stripe.endpoints]).toEqual(["none", []]);

  await publish(shop, "https://first.test");
  await untilPointedAt(stripe, "https://first.test");
  await tollbar.run("unpublish", "address");
  await until("the endpoint is off", () => stripe.endpoints[0]?.status === "disabled");
  await publish(shop, "https://second.test");
  await untilPointedAt(stripe, "https://second.test");
  expect(stripe.endpoints).toHaveLength(1);
});

test("a check replaces an endpoint that was deleted, and pasting the key again adds none", async () => {
  const shop = await shopBesideStripe();
  const { tollbar, stripe, owner, atCheckout, balances } = shop;
  await publish(shop, "https://first.test");
  await stripe.addTo(tollbar).output();
  stripe.endpoints.length = 0;
  await owner("rail", "check");
  expect(stripe.endpoints).toHaveLength(1);

  await stripe.addTo(tollbar).output();
  expect(stripe.endpoints.filter(({ status }) => status === "enabled")).toHaveLength(1);
  stripe.pay((await atCheckout()).session);
  await stripe.flush();
  expect(await balances()).toEqual([5 * DOLLAR]);
});

test("with a pasted secret, Tollbar leaves the endpoints alone and says where to point one", async () => {
  const shop = await stripeShop();
  await publish(shop, "https://first.test");

  const webhook_url = "https://first.test/webhooks/test/stripe";
  expect(await shop.owner("rail", "check")).toMatchObject({ webhooks: "pasted", webhook_url });
  expect(shop.stripe.requestsTo("POST /v1/webhook_endpoints")).toEqual([]);
});

test("with no keychain, the secrets are in one file that only the owner can read, and in no output", async () => {
  const { tollbar, stripe, rail } = await stripeShop();
  const printed = JSON.stringify(await rail()) + (await tollbar.run("rail", "list")) + tollbar.owner.stderr;

  for (const secret of [stripe.key, stripe.endpoint.secret]) {
    expect(filesHolding(tollbar, secret).map((path) => statSync(path).mode & 0o777)).toEqual([0o600]);
    expect(printed).not.toContain(secret);
  }
  expect((await rail())?.key_ending).toBe(stripe.key.slice(-4));
});

test("an endpoint that could not be moved is moved later, and one that Stripe turned off is on after a start", async () => {
  const shop = await shopWithoutWebhooks();
  const { tollbar, stripe } = shop;
  stripe.fail("POST /v1/webhook_endpoints", 500, 500, 500, 500);
  await publish(shop, "https://first.test");
  await untilPointedAt(stripe, "https://first.test");

  stripe.endpoint.status = "disabled";
  await tollbar.restart();
  await untilPointedAt(stripe, "https://first.test");
  expect(stripe.endpoints).toHaveLength(1);
});
