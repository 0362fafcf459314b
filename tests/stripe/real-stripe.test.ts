// The only test that leaves this computer. It runs when STRIPE_TEST_KEY holds a sandbox's secret key.
// Paying needs a person on Stripe's page, so it goes as far as an open checkout, and then expires that.

import Stripe from "stripe";
import { expect, test } from "vitest";
import { openCheckout } from "../support/checkout";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { read } from "./support/pages";

const key = process.env.STRIPE_TEST_KEY ?? "";

test.skipIf(!key)("real Stripe takes the key, opens a checkout, and answers about it and its events", async () => {
  expect(/^[sr]k_test_/.test(key), "STRIPE_TEST_KEY is a test-mode key").toBe(true);
  const tollbar = Tollbar.forTest();
  tollbar.env.TOLLBAR_KEYCHAIN = "off";
  const buyer = await (await openShop({ tollbar })).newProspect();
  await tollbar.start(["rail", "add", "stripe"], { stdin: key }).output();
  const checkout = new URL(await openCheckout(buyer.paymentUrl, "stripe", "5"));
  const { sessions } = new Stripe(key, { telemetry: false }).checkout;
  const session = await sessions.retrieve(`${checkout.pathname.split("/").pop()}`);

  expect(session).toMatchObject({ status: "open", amount_total: 500, currency: "usd", livemode: false });
  expect(session.metadata?.tollbar_reference).toMatch(/^tbr_/);
  expect(await read(`${session.success_url}`)).toMatchObject({ status: "waiting" });
  await sessions.expire(session.id);
  expect((await buyer.call("echo")).status).toBe(402);
  expect(await tollbar.json("rail", "list")).toMatchObject([{ rail: "stripe", problem: null }]);
  expect(await tollbar.json("rail", "check")).toMatchObject({ problem: null, caught_up_ms: expect.any(Number) });
});
