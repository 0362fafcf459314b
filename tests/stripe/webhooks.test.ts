import { expect, test } from "vitest";
import { Disk } from "../support/disk";
import { send } from "../support/http";
import { Tollbar } from "../support/tollbar";
import { DOLLAR, shopWithoutWebhooks, stripeShop } from "./support/shop";

test("a forged, altered, stale, unsigned or oversized webhook credits nothing, and the owner sees why", async () => {
  const { stripe, atCheckout, balances, webhooks } = await stripeShop();
  const paid = stripe.pay((await atCheckout()).session);
  const signed = stripe.sign(paid);
  const oldScheme = `${signed.headers["stripe-signature"]}`.replace("v1=", "v0=");
  const cases = [
    { event: stripe.sign(paid, { secret: "whsec_another" }), reason: /signature/ },
    { event: { ...signed, body: `${signed.body} ` }, reason: /signature/ },
    { event: { ...signed, headers: { "stripe-signature": oldScheme } }, reason: /signature/ },
    { event: stripe.sign(paid, { timestamp: stripe.seconds - 600 }), reason: /timestamp/ },
    { event: stripe.sign(paid, { timestamp: stripe.seconds + 600 }), reason: /timestamp/ },
    { event: { ...signed, headers: {} }, reason: /missing/ },
    { event: stripe.sign({ ...paid, padding: "x".repeat(1 << 20) }), reason: /large/, status: 413 },
  ];
  for (const { event, reason, status = 400 } of cases) {
    expect.soft((await stripe.post(event)).status, `${reason}`).toBe(status);
  }

  expect(await balances()).toEqual([]);
  expect((await webhooks()).reverse()).toMatchObject(
    cases.map(({ reason }) => ({ rail: "stripe", accepted: false, outcome: expect.stringMatching(reason) })),
  );
});

test("a signature header with two v1 values is accepted if one is right", async () => {
  const { stripe, atCheckout, balances, webhooks } = await stripeShop();
  const { body, headers } = stripe.sign(stripe.pay((await atCheckout()).session));
  const [right, wrong] = [`${headers["stripe-signature"]}`, `v1=${"0".repeat(64)}`];
  for (const header of [right.replace("v1=", `${wrong},v1=`), `${right},${wrong}`]) {
    expect((await stripe.post({ body, headers: { "stripe-signature": header } })).status).toBe(200);
  }

  expect(await balances()).toEqual([5 * DOLLAR]);
  expect((await webhooks()).map(({ outcome }) => outcome)).toEqual(["duplicate", "credited"]);
});

test("a test-mode event at the live endpoint is refused", async () => {
  const { stripe, atCheckout, balances, webhooks } = await stripeShop({ live: true });
  const paid = stripe.pay((await atCheckout()).session);

  expect(await stripe.deliver({ ...paid, livemode: false })).toBe(400);
  expect(await balances()).toEqual([]);
  expect(await webhooks()).toMatchObject([{ accepted: false, outcome: expect.stringContaining("mode") }]);
  expect(await stripe.deliver(paid)).toBe(200);
  expect(await balances()).toEqual([5 * DOLLAR]);
});

test("a rail with no signing secret takes no webhook", async () => {
  const { tollbar, stripe, atCheckout, balances } = await shopWithoutWebhooks();
  const signed = stripe.sign(stripe.pay((await atCheckout()).session), { secret: stripe.key });

  expect((await send(`${tollbar.origin}/webhooks/test/stripe`, signed)).status).toBe(400);
  expect(await balances()).toEqual([]);
});

test("a webhook that the ledger cannot commit gets 5xx, and is credited when it comes again", async () => {
  const tollbar = Tollbar.forTest();
  const disk = new Disk(tollbar);
  const { stripe, atCheckout, balances } = await stripeShop({ tollbar });
  const paid = stripe.pay((await atCheckout()).session);
  await disk.fill();
  expect(await stripe.deliver(paid)).toBeGreaterThanOrEqual(500);

  await disk.free();
  expect(await stripe.deliver(paid)).toBe(200);
  expect(await balances()).toEqual([5 * DOLLAR]);
  await tollbar.run("audit");
});
