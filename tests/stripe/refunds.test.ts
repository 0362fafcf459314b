import { expect, test } from "vitest";
import { PRICE } from "../support/shop";
import { DISPUTE_FEE_CENTS } from "./support/account";
import { begin } from "./support/pages";
import { DOLLAR, paidShop, stripeShop } from "./support/shop";

test("a refund before its payment, and a second one sent twice, leave the payment less the two", async () => {
  const { tollbar, stripe, atCheckout, balances, payments } = await stripeShop();
  const { session } = await atCheckout();
  const paid = stripe.pay(session);
  stripe.takeEvents();
  stripe.refund(session, 100);
  await stripe.flush();
  await stripe.deliver(paid);
  expect(await balances()).toEqual([4 * DOLLAR]);

  stripe.refund(session, 150);
  const second = stripe.takeEvents();
  for (const event of [...second, ...second]) expect(await stripe.deliver(event)).toBe(200);
  expect(await balances()).toEqual([2.5 * DOLLAR]);
  expect(await payments()).toMatchObject([{ refunded_micros: 2.5 * DOLLAR, refundable_micros: 2.5 * DOLLAR }]);
  await tollbar.run("audit");
});

test("charge.refunded alone books each refund, and not its running total", async () => {
  const { stripe, session, balances } = await paidShop();
  for (const cents of [100, 100]) stripe.refund(session, cents);
  for (const event of stripe.events.filter(({ type }) => type === "charge.refunded")) await stripe.deliver(event);

  expect(await balances()).toEqual([3 * DOLLAR]);
});

test("a refund that fails gives the credit back, and its late first event does not take it again", async () => {
  const { tollbar, stripe, session, balances } = await paidShop();
  const refund = stripe.refund(session, 200);
  await stripe.flush();
  expect(await balances()).toEqual([3 * DOLLAR]);

  stripe.failRefund(refund);
  for (const event of stripe.events.toReversed()) await stripe.deliver(event);
  expect(await balances()).toEqual([5 * DOLLAR]);
  await tollbar.run("audit");
});

test("a refund of spent credit leaves a debt that blocks calls until a new payment covers it", async () => {
  const { tollbar, stripe, buyer, session, balances, fixture } = await paidShop();
  await buyer.call("echo");
  stripe.refund(session);
  await stripe.flush();
  expect(await balances()).toEqual([-PRICE]);
  expect(await tollbar.earnings()).toMatchObject({ debt_micros: PRICE, earned_micros: 0, received_micros: 0 });
  const { payment_url } = (await buyer.call("echo")).offer;
  expect(fixture.runs()).toHaveLength(1);

  stripe.pay((await begin(stripe, payment_url)).session);
  await stripe.flush();
  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(5 * DOLLAR - 2 * PRICE);
  await tollbar.run("audit");
});

test.for([
  { ending: "won", balance: 5 * DOLLAR - PRICE, status: 200 },
  { ending: "lost", balance: -PRICE, status: 402 },
] as const)("a dispute takes the credit, and is $ending whatever order its events come in", async (expected) => {
  const { tollbar, stripe, buyer, session, balances, payments } = await paidShop();
  await buyer.call("echo");
  const dispute = stripe.dispute(session);
  await stripe.flush();
  expect(await balances()).toEqual([-PRICE]);
  expect(await payments()).toMatchObject([{ disputed: true, refundable_micros: 0 }]);

  stripe.closeDispute(dispute, expected.ending);
  for (const event of stripe.events.toReversed()) expect(await stripe.deliver(event)).toBe(200);
  expect(await balances()).toEqual([expected.balance]);
  expect((await buyer.call("echo")).status).toBe(expected.status);
  await expect
    .poll(async () => (await tollbar.earnings()).fees_micros, { timeout: 20_000 })
    .toBe((45 + DISPUTE_FEE_CENTS) * 10_000);
  await tollbar.run("audit");
});

test("a refund and a dispute of one payment take back no more than it gave", async () => {
  const { stripe, session, balances } = await paidShop();
  stripe.refund(session, 200);
  stripe.dispute(session);
  await stripe.flush();

  expect(await balances()).toEqual([0]);
});
