import { expect, test } from "vitest";
import { HOUR } from "../support/clock";
import { send } from "../support/http";
import { PRICE } from "../support/shop";
import { times } from "../support/times";
import { until } from "../support/until";
import { read } from "./support/pages";
import { DOLLAR, shopWithClock, shopWithoutWebhooks, stripeShop } from "./support/shop";

test("a checkout that completes unpaid is credited once, at its delayed success", async () => {
  const { stripe, atCheckout, balances } = await stripeShop();
  const { buyer, session } = await atCheckout();
  const completed = stripe.payByBank(session);
  await stripe.flush();
  expect((await buyer.call("echo")).status).toBe(402);
  expect(await read(`${session.success_url}`)).toMatchObject({ status: "waiting", recovery_code: null });

  const succeeded = stripe.clear(session);
  for (const event of [succeeded, completed, succeeded]) expect(await stripe.deliver(event)).toBe(200);
  expect(await balances()).toEqual([5 * DOLLAR]);
});

test.for(["bounces", "expires"])("a checkout that %s credits nothing, and is not asked about again", async (end) => {
  const { stripe, atCheckout, balances } = await stripeShop();
  const { buyer, session } = await atCheckout();
  if (end === "expires") stripe.expire(session);
  else {
    stripe.payByBank(session);
    stripe.bounce(session);
  }
  await stripe.flush();

  expect((await buyer.call("echo")).status).toBe(402);
  expect(await balances()).toEqual([]);
  expect(stripe.requestsTo("GET /v1/checkout/sessions")).toEqual([]);
});

test("webhooks, catch-ups, returns and retries that report one payment at once credit it once", async () => {
  const { tollbar, stripe, owner, atCheckout, balances, payments } = await stripeShop();
  const { buyer, session } = await atCheckout();
  const paid = stripe.pay(session);
  const reads = stripe.requestsTo("GET /v1/events").length;
  const checked = owner("rail", "check");
  await until("the catch-up asks", () => stripe.requestsTo("GET /v1/events").length > reads);
  const [statuses, retry] = await Promise.all([
    times(8, (copy) => stripe.deliver({ ...paid, id: `evt_${copy}` })),
    buyer.call("echo"),
    send(`${session.success_url}`),
    checked,
  ]);

  expect([...new Set(statuses), retry.status]).toEqual([200, 200]);
  expect(await payments()).toMatchObject([{ rail: "stripe", payment_id: session.id }]);
  expect(await balances()).toEqual([5 * DOLLAR - PRICE]);
  await tollbar.run("audit");
});

test("a webhook for a link that has since expired is credited", async () => {
  const { tollbar, stripe, clock, owner, atCheckout, balances } = await shopWithClock();
  const { buyer, session } = await atCheckout();
  stripe.payByBank(session);
  await tollbar.owner.end("SIGTERM");
  clock.advance(48 * HOUR);
  await tollbar.serve();
  await owner("rail", "check");
  expect((await send(buyer.paymentUrl)).status).toBe(410);

  expect(await stripe.deliver(stripe.clear(session))).toBe(200);
  expect(await balances()).toEqual([5 * DOLLAR]);
});

test("a payment in another currency is held, and credits nothing", async () => {
  const { stripe, atCheckout, payments } = await stripeShop();
  const { buyer, session } = await atCheckout();
  stripe.pay(Object.assign(session, { currency: "eur" }));
  await stripe.flush();

  expect(await payments()).toMatchObject([{ currency: "EUR", credited_micros: null }]);
  expect(await read(`${session.success_url}`)).toMatchObject({ status: "held" });
  expect((await buyer.call("echo")).status).toBe(402);
});

test("the seller's other sales, refunds and disputes are acknowledged and change nothing", async () => {
  const { tollbar, stripe, owner, payments } = await stripeShop();
  stripe.refund(stripe.sellSomethingElse(), 500);
  stripe.dispute(stripe.sellSomethingElse());
  await stripe.flush();
  expect(await stripe.deliver({ ...stripe.events[0], type: "customer.created" })).toBe(200);
  await owner("rail", "check");

  expect(await payments()).toEqual([]);
  expect(await tollbar.earnings()).toMatchObject({ received_micros: 0, fees_micros: 0, debt_micros: 0 });
  expect(stripe.requestsTo("GET /v1/refunds")).toEqual([]);
});

test("with no public address, a payment completes when the buyer returns", async () => {
  const { stripe, atCheckout, balances } = await shopWithoutWebhooks();
  const { session } = await atCheckout();
  expect(await read(`${session.success_url}`)).toMatchObject({ status: "waiting" });
  stripe.pay(session);

  expect(await read(`${session.success_url}`)).toMatchObject({ status: "credited", credited_micros: 5 * DOLLAR });
  expect(await balances()).toEqual([5 * DOLLAR]);
});

test("with no public address, a payment completes when the agent retries, also after a crash", async () => {
  const { tollbar, stripe, owner, atCheckout } = await shopWithoutWebhooks();
  const { buyer, session } = await atCheckout();
  await tollbar.restart("SIGKILL");
  await owner("rail", "check");
  expect((await buyer.call("echo")).status).toBe(402);
  stripe.pay(session);

  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(5 * DOLLAR - PRICE);
});

test("Stripe's fee is recorded once Stripe knows it, and takes nothing from the buyer", async () => {
  const { tollbar, stripe, atCheckout, payments, balances } = await stripeShop();
  const { session } = await atCheckout("10");
  stripe.pay(session, { feeIsKnown: false });
  await stripe.flush();
  await until("the fee is asked for", () => stripe.requestsTo(`GET /v1/checkout/sessions/${session.id}`).length);
  expect(await payments()).toMatchObject([{ fee_micros: null }]);

  stripe.takeFee(session);
  await stripe.flush();
  expect(await until("the fee is known", async () => (await payments())[0]?.fee_micros)).toBe(590_000);
  expect(await tollbar.earnings()).toMatchObject({ fees_micros: 590_000, received_micros: 10 * DOLLAR });
  expect(await balances()).toEqual([10 * DOLLAR]);
});
