import { expect, test } from "vitest";
import { backUp, restore, takeOver } from "../backups/support";
import { openCheckout } from "../support/checkout";
import { customersOf } from "../support/shop";
import type { Tollbar } from "../support/tollbar";
import type { FakeStripe } from "./fake-stripe";
import { DOLLAR, publish, shopBesideStripe } from "./support/shop";

async function publishedShop() {
  const shop = await shopBesideStripe();
  await publish(shop, "https://first.test");
  return shop;
}

async function restoreInPlace(tollbar: Tollbar, file: string): Promise<void> {
  await tollbar.owner.end("SIGTERM");
  await restore(tollbar, file);
  await tollbar.serve();
}

/** Stripe has one endpoint, and a payment that is reported only there is credited. */
async function expectOneWorkingEndpoint(tollbar: Tollbar, stripe: FakeStripe, address: string): Promise<void> {
  await publish({ tollbar, stripe }, address);
  await tollbar.run("resume");
  await tollbar.run("rail", "check");
  expect(stripe.endpoints).toMatchObject([{ url: `${address}/webhooks/test/stripe`, status: "enabled" }]);

  const { paymentUrl } = await customersOf(tollbar, "shop").newProspect();
  stripe.pay(stripe.sessionAt(await openCheckout(paymentUrl, "stripe", "5")));
  await stripe.flush();
  expect((await tollbar.earnings()).received_micros).toBe(5 * DOLLAR);
}

test("after a restore that lost the endpoint's secret, a new endpoint takes its place, at a new address too", async () => {
  const { tollbar, stripe } = await publishedShop();
  await stripe.addTo(tollbar).output();
  const { target } = await takeOver(tollbar, (await backUp(tollbar)).path);
  await publish({ tollbar: target, stripe }, "https://second.test");
  await stripe.addTo(target).output();

  await expectOneWorkingEndpoint(target, stripe, "https://second.test");
});

test("after a restore that lost only the key, the same endpoint is used again", async () => {
  const { tollbar, stripe } = await publishedShop();
  await stripe.addTo(tollbar).output();
  const { id } = stripe.endpoint;
  const { path } = await backUp(tollbar);
  await stripe.addTo(tollbar, stripe.restrictedKey()).output();
  await restoreInPlace(tollbar, path);
  await stripe.addTo(tollbar).output();

  await expectOneWorkingEndpoint(tollbar, stripe, "https://first.test");
  expect(stripe.endpoint.id).toBe(id);
});

test("a backup from before the endpoint was made leads to no second one", async () => {
  const { tollbar, stripe } = await publishedShop();
  const { path } = await backUp(tollbar);
  await stripe.addTo(tollbar).output();
  await restoreInPlace(tollbar, path);
  await stripe.addTo(tollbar).output();

  await expectOneWorkingEndpoint(tollbar, stripe, "https://first.test");
});
