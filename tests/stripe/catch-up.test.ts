import { expect, test } from "vitest";
import { HOUR } from "../support/clock";
import { PRICE } from "../support/shop";
import { until } from "../support/until";
import { DOLLAR, shopWithClock, stripeShop } from "./support/shop";

const DAY = 24 * HOUR;

test("a payment made while Tollbar was off for three days is credited once, at start", async () => {
  const { tollbar, stripe, clock, owner, atCheckout, balances, untilCredited } = await shopWithClock();
  const { buyer, session } = await atCheckout();
  await tollbar.owner.end("SIGTERM");
  const paid = stripe.pay(session);
  clock.advance(3 * DAY);
  await tollbar.serve();
  await untilCredited();
  expect(await balances()).toEqual([5 * DOLLAR]);

  expect(await stripe.deliver(paid)).toBe(200);
  await tollbar.restart();
  await owner("rail", "check");
  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(5 * DOLLAR - PRICE);
  await tollbar.run("audit");
});

test("a payment made while the computer slept is credited on waking", async () => {
  const { stripe, clock, atCheckout, balances, untilCredited } = await shopWithClock();
  stripe.pay((await atCheckout()).session);
  clock.advance(8 * HOUR);
  await untilCredited();

  expect(await balances()).toEqual([5 * DOLLAR]);
});

test("a payment and its refund are found behind pages of other sales", async () => {
  const { stripe, owner, atCheckout, balances } = await stripeShop();
  const { session } = await atCheckout();
  stripe.pay(session);
  stripe.refund(session, 100);
  for (let sale = 0; sale < 120; sale++) stripe.sellSomethingElse();
  await owner("rail", "check");

  expect(await balances()).toEqual([4 * DOLLAR]);
  expect(stripe.requestsTo("GET /v1/events").filter(({ form }) => form.starting_after)).toHaveLength(2);
});

test("after longer than Stripe keeps events, payments, refunds and disputes are still found", async () => {
  const { tollbar, stripe, clock, owner, atCheckout, balances } = await shopWithClock();
  const [refunded, disputed] = [(await atCheckout("5")).session, (await atCheckout("10")).session];
  await tollbar.owner.end("SIGTERM");
  for (const session of [refunded, disputed]) stripe.pay(session);
  stripe.refund(refunded, 200);
  stripe.dispute(disputed);
  clock.advance(45 * DAY);
  await tollbar.serve();
  await owner("rail", "check");

  expect((await balances()).sort()).toEqual([0, 3 * DOLLAR]);
  await tollbar.run("audit");
});

test("a catch-up that fails shows why, and is repeated from where it should have begun", async () => {
  const { tollbar, stripe, clock, atCheckout, rail, untilCredited } = await shopWithClock();
  const { session } = await atCheckout();
  await tollbar.owner.end("SIGTERM");
  stripe.pay(session);
  clock.advance(DAY);
  stripe.fail("GET /v1/events", 503, 503, 503, 503);
  await tollbar.serve();
  expect(await until("the rail shows a problem", async () => (await rail())?.problem)).toContain("503");

  await untilCredited();
  await until("the problem is gone", async () => (await rail())?.problem === null);
});
