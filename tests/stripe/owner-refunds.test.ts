import { expect, test } from "vitest";
import { PRICE } from "../support/shop";
import { DOLLAR, paidShop } from "./support/shop";

async function refundable() {
  const shop = await paidShop();
  const [payment] = await shop.payments();
  const refund = (...flags: string[]) => shop.tollbar.attempt("payment", "refund", `${payment?.id}`, ...flags);
  const refundedCents = () => shop.stripe.refunds.map(({ amount }) => amount);
  return { ...shop, refund, refundedCents };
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
  await stripe.flush();
  expect((await refund("--amount", "1")).code).toBe(0);

  expect(refundedCents()).toEqual([100]);
  expect(await balances()).toEqual([4 * DOLLAR]);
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
