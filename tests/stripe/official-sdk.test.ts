import type Stripe from "stripe";
import { expect, test } from "vitest";
import { until } from "../support/until";
import { type ApiRequest, FakeStripe } from "./fake-stripe";
import { array } from "./support/form";
import { shopBesideStripe } from "./support/shop";

const FEE = "payment_intent.latest_charge.balance_transaction";

function checkoutParams(reference: string, success_url: string, expires_at?: number) {
  const metadata = { tollbar_reference: reference };
  const price_data = { currency: "usd", unit_amount: 500, product_data: { name: "Credit for Kōan & Co + 100%" } };
  return {
    mode: "payment",
    line_items: [{ quantity: 1, price_data }],
    metadata,
    payment_intent_data: { metadata },
    success_url,
    expires_at,
    adaptive_pricing: { enabled: false },
    managed_payments: { enabled: false },
  } satisfies Stripe.Checkout.SessionCreateParams;
}

function essentials({ route, form, headers }: ApiRequest) {
  const forPosts = route.startsWith("POST") && [headers["content-type"], "idempotency-key" in headers];
  return { route, form, authorization: headers.authorization, version: headers["stripe-version"], forPosts };
}

test("Tollbar's requests are those that the official SDK makes for the same things", async () => {
  const { tollbar, stripe, owner, atCheckout, payments } = await shopBesideStripe();
  await tollbar.run("seller", "--name", "Kōan & Co + 100%");
  await tollbar.run("publish", "address", "https://first.test", "--port", "0");
  await stripe.addTo(tollbar).output();
  const { buyer, session } = await atCheckout();
  stripe.pay(session);
  await owner("rail", "check");
  const payment = await until("the fee is known", async () => (await payments()).find((own) => own.fee_micros));
  await owner("payment", "refund", `${payment.id}`, "--amount", "1");
  await tollbar.owner.end("SIGTERM");

  const ours = stripe.requests.splice(0);
  const events = ours.find(({ form }) => form["types[0]"])?.form ?? {};
  const { id, url, enabled_events } = stripe.endpoint;
  const sdk = stripe.sdk();
  await sdk.checkout.sessions.create({
    ...checkoutParams(`${session.metadata?.tollbar_reference}`, `${session.success_url}`, session.expires_at),
    cancel_url: buyer.paymentUrl,
  });
  await sdk.checkout.sessions.retrieve(session.id, { expand: [FEE] });
  await sdk.refunds.create({ payment_intent: `${session.payment_intent}`, amount: 100 });
  await sdk.events.list({
    created: { gte: Number(events["created[gte]"]) },
    types: array(events, "types"),
    limit: 100,
  });
  await sdk.refunds.list({ payment_intent: `${session.payment_intent}`, limit: 100 });
  await sdk.webhookEndpoints.list({ limit: 100 });
  await sdk.webhookEndpoints.update(id, { url, disabled: false });
  await sdk.webhookEndpoints.create({
    url,
    api_version: "2026-12-16.endive",
    description: "Tollbar",
    enabled_events: enabled_events as Stripe.WebhookEndpointCreateParams.EnabledEvent[],
  });

  for (const official of stripe.requests) expect.soft(ours.map(essentials)).toContainEqual(essentials(official));
});

test("the official SDK takes the fake for Stripe: its objects, pages, signatures, errors and idempotency", async () => {
  const stripe = await FakeStripe.forTest();
  const [sdk, params] = [stripe.sdk(), checkoutParams("ref", `${stripe.url}/back`)];
  const { id, url } = await sdk.checkout.sessions.create(params, { idempotencyKey: "once" });
  expect((await sdk.checkout.sessions.create(params, { idempotencyKey: "once" })).id).toBe(id);
  const paid = stripe.pay(stripe.sessionAt(`${url}`));

  expect(await sdk.checkout.sessions.retrieve(id, { expand: [FEE] })).toMatchObject({
    payment_status: "paid",
    payment_intent: { latest_charge: { metadata: params.metadata, balance_transaction: { fee: 45, net: 455 } } },
  });
  expect(await sdk.events.list({ limit: 1 }).autoPagingToArray({ limit: 10 })).toEqual(stripe.events.toReversed());
  const { body, headers } = stripe.sign(paid, { secret: "whsec_1" });
  expect(sdk.webhooks.constructEvent(body, `${headers["stripe-signature"]}`, "whsec_1")).toEqual(paid);

  const changed = sdk.checkout.sessions.create({ ...params, success_url: stripe.url }, { idempotencyKey: "once" });
  await expect(changed).rejects.toMatchObject({ type: "StripeIdempotencyError" });
  await expect(stripe.sdk("sk_test_other").events.list()).rejects.toMatchObject({ type: "StripeAuthenticationError" });
  const readOnly = stripe.sdk(stripe.restrictedKey("POST"));
  await expect(readOnly.checkout.sessions.create(params)).rejects.toMatchObject({ type: "StripePermissionError" });
  stripe.minimum = { cents: 501, words: "400 pence" };
  await expect(sdk.checkout.sessions.create(params)).rejects.toMatchObject({ code: "amount_too_small" });
  const endpoint = stripe.dashboardEndpoint(stripe.url);
  expect(await sdk.webhookEndpoints.del(endpoint.id)).toMatchObject({ id: endpoint.id, deleted: true });
  stripe.fail("GET /v1/events", 429);
  await expect(sdk.events.list({}, { maxNetworkRetries: 0 })).rejects.toMatchObject({ type: "StripeRateLimitError" });
});
