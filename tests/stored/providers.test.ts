import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DOLLAR, publish, shopBesideStripe, stripeShop } from "../stripe/support/shop";

type Shop = Awaited<ReturnType<typeof shopBesideStripe>>;

/** Restarts the shop from settings in which its Stripe rail is stored as format 1 had it. */
async function restartFromFormat1({ tollbar }: Shop): Promise<void> {
  await tollbar.owner.end("SIGTERM");
  const path = join(tollbar.dataDir, "settings.json");
  const { providers, ...settings } = JSON.parse(readFileSync(path, "utf8"));
  const [{ values, secrets, endpoint }] = providers;
  const stripe = {
    key: secrets.key,
    signing_secret: endpoint?.secret ?? secrets.signing_secret,
    endpoint: endpoint && [endpoint.id, endpoint.url],
    api_url: values.api_url,
  };
  writeFileSync(path, JSON.stringify({ ...settings, format: 1, custom_rails: {}, stripes: { test: stripe } }));
  await tollbar.serve();
}

test("format 1 keeps the Stripe endpoint that Tollbar registered, with its secret", async () => {
  const shop = await shopBesideStripe();
  const { stripe, tollbar } = shop;
  await publish(shop, "https://shop.test");
  await stripe.addTo(tollbar).output();
  const { id } = stripe.endpoint;
  const { session } = await shop.atCheckout("5");

  await restartFromFormat1(shop);
  await publish(shop, "https://shop.test");
  await shop.owner("rail", "check");
  expect(await shop.rail()).toEqual({
    rail: "stripe",
    key_ending: stripe.key.slice(-4),
    api_url: stripe.url,
    webhooks: "registered",
    webhook_url: "https://shop.test/webhooks/test/stripe",
    caught_up_ms: expect.any(Number),
    problem: null,
  });
  expect(stripe.endpoints).toMatchObject([{ id, status: "enabled" }]);

  stripe.pay(session);
  await stripe.flush();
  expect(await shop.webhooks()).toContainEqual(expect.objectContaining({ accepted: true, outcome: "credited" }));
  expect(await shop.balances()).toEqual([5 * DOLLAR]);
});

test("format 1 keeps a signing secret that the owner pasted", async () => {
  const shop = await stripeShop();
  const { stripe, tollbar } = shop;
  const { session } = await shop.atCheckout("5");

  await restartFromFormat1(shop);
  await shop.owner("rail", "check");
  expect(await shop.rail()).toMatchObject({ webhooks: "pasted", problem: null });

  stripe.endpoint.url = `${tollbar.origin}/webhooks/test/stripe`;
  stripe.pay(session);
  await stripe.flush();
  expect(await shop.webhooks()).toContainEqual(expect.objectContaining({ accepted: true, outcome: "credited" }));
});
