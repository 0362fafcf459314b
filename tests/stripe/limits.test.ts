import { expect, test } from "vitest";
import { send, submit } from "../support/http";
import { times } from "../support/times";
import { AS_JSON } from "./support/pages";
import { stripeShop } from "./support/shop";

const CREATE = "POST /v1/checkout/sessions";
const FIVE_DOLLARS = { rail: "stripe", amount: "5" };

test("link previews open no checkout", async () => {
  const { tollbar, stripe, newProspect } = await stripeShop();
  for (const url of [(await newProspect()).paymentUrl, `${tollbar.origin}/s/shop`]) {
    for (const method of ["GET", "HEAD"]) {
      expect((await send(`${url}?rail=stripe&amount=5`, { method })).status).toBe(200);
    }
  }

  expect(stripe.requestsTo(CREATE)).toEqual([]);
});

test("a flood at one link opens few checkouts, and leaves room for another stranger", async () => {
  const { stripe, newProspect } = await stripeShop();
  const { paymentUrl } = await newProspect();
  const answers = await times(60, () => submit(paymentUrl, FIVE_DOLLARS));

  expect([...new Set(answers.map(({ status }) => status))].sort()).toEqual([303, 429]);
  expect.soft(stripe.sessions.length).toBeLessThanOrEqual(10);
  expect((await submit((await newProspect()).paymentUrl, FIVE_DOLLARS)).status).toBe(303);
});

test("a flood at the storefront opens a bounded number, and a known buyer can still top up", async () => {
  const { tollbar, stripe, newBuyer } = await stripeShop();
  const { payment_url } = (await (await newBuyer("0.001")).call("echo")).offer;
  for (let round = 0; round < 5; round++) await times(30, () => submit(`${tollbar.origin}/s/shop`, FIVE_DOLLARS));

  expect(stripe.sessions.length).toBeLessThanOrEqual(60);
  expect((await submit(payment_url, FIVE_DOLLARS)).status).toBe(303);
});

test("an agent that retries in a loop makes few reads", async () => {
  const { stripe, atCheckout } = await stripeShop();
  const { buyer } = await atCheckout();
  for (let retry = 0; retry < 40; retry++) await buyer.call("echo");

  expect(stripe.requestsTo("GET /v1/checkout/sessions").length).toBeLessThan(10);
});

test("an amount that a card cannot pay is refused before Stripe is asked", async () => {
  const { stripe, newProspect } = await stripeShop();
  const { paymentUrl } = await newProspect();
  for (const [amount, reason] of Object.entries({ "0.49": "$0.50", "1.005": "whole cents", "1000000": "$10,000" })) {
    const { status, text } = await submit(paymentUrl, { rail: "stripe", amount }, AS_JSON);
    expect.soft([status, text]).toEqual([400, expect.stringContaining(reason)]);
  }

  expect(stripe.requestsTo(CREATE)).toEqual([]);
});

test("a 429 and a lost answer are retried under one idempotency key, and open one checkout", async () => {
  const { stripe, atCheckout } = await stripeShop();
  stripe.fail(CREATE, 429, "lost");
  const { session } = await atCheckout();

  const keys = stripe.requestsTo(CREATE).map(({ headers }) => headers["idempotency-key"]);
  expect(keys).toEqual([expect.any(String), keys[0], keys[0]]);
  expect(stripe.sessions).toEqual([session]);
});

test("when Stripe refuses a checkout, the buyer learns that nothing was charged, and only the owner why", async () => {
  const { stripe, newProspect, rail } = await stripeShop();
  stripe.fail(CREATE, 403);
  const { status, text } = await submit((await newProspect()).paymentUrl, FIVE_DOLLARS, AS_JSON);

  expect([status, text]).toEqual([503, expect.stringContaining("Nothing has been charged")]);
  expect(text).not.toContain("403");
  expect((await rail())?.problem).toContain("403");
  expect(stripe.requestsTo(CREATE)).toHaveLength(1);
});
