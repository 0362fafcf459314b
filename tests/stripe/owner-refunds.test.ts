import { expect, test } from "vitest";
import { PRICE } from "../support/shop";
import { until } from "../support/until";
import { DOLLAR, paidShop } from "./support/shop";

async function refundable() {
  const shop = await paidShop();
  const [payment] = await shop.payments();
  const refund = (...flags: string[]) => shop.tollbar.attempt("payment", "refund", `${payment?.id}`, ...flags);
  const refundedCents = () => shop.stripe.refunds.map(({ amount }) => amount);

  /** Stripe makes the refund, and none of its answers arrives. Gives what the owner is told. */
  async function loseRefund(...flags: string[]): Promise<string> {
    shop.stripe.fail("POST /v1/refunds", "lost", "lost", "lost", "lost");
    return shop.tollbar.refusal("payment", "refund", `${payment?.id}`, ...flags);
  }

  return { ...shop, refund, loseRefund, refundedCents };
}

test("the owner refunds the same part twice and then the rest, and the webhooks take nothing more", async () => {
  const { tollbar, stripe, refund, refundedCents, balances } = await refundable();
  for (let time = 0; time < 2; time++) expect((await refund("--amount", "1.50")).code).toBe(0);
  expect(await balances()).toEqual([2 * DOLLAR]);
  await stripe.flush();
  expect(await balances()).toEqual([2 * DOLLAR]);

  expect([(await refund()).code, (await refund()).code]).toEqual([0, 1]);
  expect(refundedCents()).toEqual([150, 150, 200]);
  expect(await balances()).toEqual([0]);
  await tollbar.run("audit");
});

test("a bad amount or an unknown payment refunds nothing", async () => {
  const { tollbar, stripe, refund, balances } = await refundable();
  for (const amount of ["5.01", "0", "-1", "0.005", "1.005", "five"]) {
    expect.soft((await refund(`--amount=${amount}`)).code, amount).toBe(1);
  }
  expect((await tollbar.attempt("payment", "refund", "999")).code).toBe(1);

  expect(stripe.requestsTo("POST /v1/refunds")).toEqual([]);
  expect(await balances()).toEqual([5 * DOLLAR]);
});

test("a refund whose answers were all lost is made once, though the owner asks again", async () => {
  const { stripe, refund, refundedCents, balances } = await refundable();
  stripe.fail("POST /v1/refunds", "lost", "lost", "lost", "lost");
  expect(await refund("--amount", "1")).toMatchObject({ code: 1, stderr: expect.stringContaining("may have been") });
  expect((await refund("--amount", "1")).code).toBe(0);

  expect(refundedCents()).toEqual([100]);
  expect(await balances()).toEqual([4 * DOLLAR]);
});

test("a refund whose answers were lost is made once, though it is repeated after Stripe has forgotten its key", async () => {
  const { stripe, refund, loseRefund, refundedCents, balances } = await refundable();
  await loseRefund("--amount", "1");
  stripe.forgetIdempotencyKeys();
  expect((await refund("--amount", "1")).code).toBe(0);

  expect(refundedCents()).toEqual([100]);
  expect(await balances()).toEqual([4 * DOLLAR]);
});

test("once a webhook has recorded a refund whose answer was lost, another of the same amount is a second refund", async () => {
  const { stripe, refund, loseRefund, refundedCents, balances } = await refundable();
  await loseRefund("--amount", "1");
  await stripe.flush();
  expect((await refund("--amount", "1")).code).toBe(0);

  expect(refundedCents()).toEqual([100, 100]);
  expect(await balances()).toEqual([3 * DOLLAR]);
});

test("the token that a lost refund prints makes its repeat harmless, after its webhook and a crash too", async () => {
  const { tollbar, stripe, refund, loseRefund, refundedCents } = await refundable();
  const token = `${(await loseRefund("--amount", "1")).match(/--token (\w+)/)?.[1]}`;
  await stripe.flush();
  await tollbar.restart("SIGKILL");
  expect((await refund("--amount", "2", "--token", token)).stderr).toContain("another action");
  expect((await refund("--amount", "1", "--token", token)).stdout).toContain("$1.00");

  expect(refundedCents()).toEqual([100]);
});

test("a refund that never reached Stripe is made by its repeat", async () => {
  const { stripe, refund, refundedCents } = await refundable();
  stripe.fail("POST /v1/refunds", 503, 503, 503, 503);
  expect((await refund("--amount", "1")).code).toBe(1);
  for (let time = 0; time < 2; time++) expect((await refund("--amount", "1")).code).toBe(0);

  expect(refundedCents()).toEqual([100, 100]);
});

test("an inquiry can be refunded, and its end gives no credit back", async () => {
  const { tollbar, stripe, session, refund, refundedCents, payments, balances } = await refundable();
  const inquiry = stripe.inquire(session);
  await stripe.flush();
  expect(await payments()).toMatchObject([{ disputed: true, refundable_micros: 5 * DOLLAR }]);
  expect((await refund("--amount", "1")).stdout).toContain("stand at $1.00");
  expect((await refund()).code).toBe(0);
  stripe.closeDispute(inquiry, "warning_closed");
  await stripe.flush();

  expect(refundedCents()).toEqual([100, 400]);
  expect(await balances()).toEqual([0]);
  await tollbar.run("audit");
});

test("an inquiry that has become a chargeback cannot be refunded", async () => {
  const { stripe, buyer, session, refund, payments } = await refundable();
  await buyer.call("echo");
  const inquiry = stripe.inquire(session);
  await stripe.flush();
  expect(await payments()).toMatchObject([{ unspent_micros: 5 * DOLLAR - PRICE }]);
  stripe.escalate(inquiry);
  await stripe.flush();

  expect((await refund("--all")).stderr).toContain("disputed");
  expect(stripe.requestsTo("POST /v1/refunds")).toEqual([]);
});

test("a card gets the unspent part in whole cents, less what was refunded at Stripe unheard", async () => {
  const { tollbar, stripe, buyer, session, refund, refundedCents, balances } = await refundable();
  await tollbar.run("price", "set", "shop", "echo", "0.0004");
  await buyer.call("echo");
  stripe.refund(session, 100);
  expect((await refund("--unspent")).code).toBe(0);

  expect(refundedCents()).toEqual([100, 399]);
  expect(await balances()).toEqual([9600]);
});

test("credit that is on its way back cannot be spent", async () => {
  const { stripe, buyer, refund, balances } = await refundable();
  const resume = stripe.pause("POST /v1/refunds");
  const refunding = refund();
  await until("Stripe is asked", () => stripe.requestsTo("POST /v1/refunds").length);
  expect((await buyer.call("echo")).status).toBe(402);
  resume();

  expect((await refunding).code).toBe(0);
  expect(await balances()).toEqual([0]);
});

test("a refund that Stripe refuses takes no credit", async () => {
  const { stripe, refund, balances } = await refundable();
  stripe.fail("POST /v1/refunds", 403);

  expect(await refund()).toMatchObject({ code: 1, stderr: expect.stringContaining("403") });
  expect(await balances()).toEqual([5 * DOLLAR]);
});

test("a refund that failed at the bank can be made again", async () => {
  const { stripe, refund, refundedCents, balances } = await refundable();
  await refund();
  for (const made of stripe.refunds) stripe.failRefund(made);
  await stripe.flush();
  expect((await refund()).code).toBe(0);

  expect(refundedCents()).toEqual([500, 500]);
  expect(await balances()).toEqual([0]);
});

test("the owner refunds one call as credit, once, without Stripe", async () => {
  const { tollbar, buyer, refundedCents, balances } = await refundable();
  const callId = `${(await buyer.call("echo")).receipt?.call_id}`;
  await buyer.call("echo");
  await tollbar.run("call", "refund", callId);
  for (const id of [callId, "999"]) expect((await tollbar.attempt("call", "refund", id)).code).toBe(1);

  expect(await balances()).toEqual([5 * DOLLAR - PRICE]);
  expect((await tollbar.earnings()).earned_micros).toBe(PRICE);
  expect(refundedCents()).toEqual([]);
  await tollbar.run("audit");
});
