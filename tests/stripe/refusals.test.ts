import { expect, test } from "vitest";
import type { Checkup } from "../../ui/src/api/generated";
import { submit } from "../support/http";
import { invalid, Refusal } from "./support/form";
import { AS_JSON, bearer, begin } from "./support/pages";
import { stripeShop } from "./support/shop";

const CREATE = "POST /v1/checkout/sessions";

test("an amount below the minimum of the seller's currency tells the buyer why, and is no problem of the rail", async () => {
  const { stripe, newProspect, rail } = await stripeShop();
  stripe.minimum = { cents: 58, words: "50 euro cents" };
  const { paymentUrl } = await newProspect();
  const { status, text } = await submit(paymentUrl, { rail: "stripe", amount: "0.50" }, AS_JSON);

  expect([status, text]).toEqual([400, expect.stringMatching(/at least 50 euro cents.*larger/)]);
  expect((await rail())?.problem).toBeNull();
});

test("a buyer who enters too little changes nothing in the go-live check", async () => {
  const { tollbar, stripe, newProspect } = await stripeShop({ live: true });
  stripe.minimum = { cents: 58, words: "50 euro cents" };
  const stripeChecks = async () => {
    const { checks }: Checkup = JSON.parse((await tollbar.attempt("--json", "doctor")).stdout);
    return checks.filter(({ id }) => id === "rail-stripe").map(({ state }) => state);
  };
  const before = await stripeChecks();
  const { status } = await submit((await newProspect()).paymentUrl, { rail: "stripe", amount: "0.50" }, AS_JSON);

  expect([status, before.length, before.includes("failed")]).toEqual([400, 1, false]);
  expect(await stripeChecks()).toEqual(before);
});

test.for([
  { what: "key", refusal: new Refusal(401, "Expired API Key provided for acct_17.") },
  { what: "account", refusal: invalid("testmode_charges_only", "acct_17 cannot currently make live charges.") },
])("a buyer is not told to try again when Stripe refuses the seller's $what", async ({ what, refusal }) => {
  const { stripe, newProspect, rail } = await stripeShop();
  stripe.fail(CREATE, refusal);
  const { text } = await submit((await newProspect()).paymentUrl, { rail: "stripe", amount: "5" }, AS_JSON);

  expect(text).toContain(`the seller's ${what}`);
  expect(text).not.toMatch(/try again|acct_17/i);
  expect((await rail())?.problem).toContain(refusal.message);
  await begin(stripe, (await newProspect()).paymentUrl);
  expect((await rail())?.problem).toBeNull();
});

test("a rate limit that comes with status 400 is retried", async () => {
  const { stripe, atCheckout } = await stripeShop();
  stripe.fail(CREATE, invalid("rate_limit", "Too many requests."));

  expect((await atCheckout()).session.status).toBe("open");
});

test("a buyer who turns back at Stripe lands where the checkout began", async () => {
  const { tollbar, stripe, newProspect, newBuyer } = await stripeShop();
  const headers = bearer((await newBuyer()).issued.key);

  for (const page of [(await newProspect()).paymentUrl, `${tollbar.origin}/s/shop`, `${tollbar.origin}/account`]) {
    expect((await begin(stripe, page, headers)).session.cancel_url).toBe(page);
  }
});
