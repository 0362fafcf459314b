import { expect, test } from "vitest";
import type { FakeStripe } from "../stripe/fake-stripe";
import { shopBesideStripe } from "../stripe/support/shop";
import { type AppWindow, labelled } from "./app-window";
import { openWindow } from "./desktop";

const STRIPE = labelled("Stripe");
const PAYMENTS = `${labelled("Credit payments")} tbody tr`;
const WEBHOOKS = `${labelled("Recent webhooks")} tbody tr`;

// An empty API address means the real Stripe, so it is filled before anything can be sent.
async function openForm(app: AppWindow, stripe: FakeStripe): Promise<void> {
  await app.click("Payments");
  await app.click("Set up", STRIPE);
  await app.click("Advanced", STRIPE);
  await app.fill("API address", stripe.url);
  expect(await app.valueOf("API address")).toBe(stripe.url);
}

test("one key connects Stripe, and a check finds a payment that no webhook reported", async () => {
  const { tollbar, stripe, atCheckout } = await shopBesideStripe();
  const app = await openWindow(tollbar);
  await openForm(app, stripe);
  await app.fill("Secret key", stripe.key.replace("_test_", "_live_"));
  await app.click("Connect Stripe");
  await app.sees(`${STRIPE} [role=alert]`, "live");
  await app.photograph("stripe-form");
  await app.fill("Secret key", stripe.key);
  await app.click("Connect Stripe");
  await app.sees(STRIPE, new RegExp(`…${stripe.key.slice(-4)} .* Webhooks None`));

  stripe.pay((await atCheckout("5")).session);
  await app.click("Check now");
  await app.seesOnly(PAYMENTS, [/Credited .* stripe \$5\.00 \$5\.00 \$0\.45/]);
  expect((await app.texts(STRIPE)).join()).not.toContain("Not yet");

  stripe.fail("GET /v1/events", 403);
  await app.click("Check now");
  await app.sees(`${STRIPE} [role=alert]`, "Stripe");
  await app.photograph("stripe-problem");
  await app.click("Check now");
  await app.seesOnly(`${STRIPE} [role=alert]`, []);

  await app.click("Refund", PAYMENTS);
  await app.fill("Amount", "2");
  await app.click("Refund $2.00", "[role=dialog]");
  await app.seesOnly(PAYMENTS, ["$2.00 refunded of $5.00"]);
  await app.seesOnly("[role=dialog]", []);
  expect(stripe.refunds).toMatchObject([{ amount: 200 }]);
  await app.click("Earnings");
  await app.sees(labelled("Profit"), "$0.45 fees");
});

test("webhooks are listed with the reason for a refusal, and a dispute is pointed out", async () => {
  const { tollbar, stripe, atCheckout } = await shopBesideStripe();
  const app = await openWindow(tollbar);
  await openForm(app, stripe);
  await app.fill("Secret key", stripe.key);
  await app.fill("Signing secret", stripe.dashboardEndpoint("http://127.0.0.1:9/not-known-yet").secret);
  await app.click("Connect Stripe");
  await app.sees(STRIPE, "Your own endpoint");
  stripe.endpoint.url = (await app.texts(`${STRIPE} code`)).at(-1) ?? "";

  const { session } = await atCheckout("5");
  const paid = stripe.pay(session);
  await stripe.post(stripe.sign(paid, { secret: "whsec_another" }));
  await app.seesOnly(WEBHOOKS, [/Refused stripe .*signature/]);
  await stripe.flush();
  await app.sees(WEBHOOKS, /Accepted stripe (Credited the buyer|Already counted)/);

  const inquiry = stripe.inquire(session);
  await stripe.flush();
  await app.seesOnly(PAYMENTS, [/Disputed .* Refund .* only an inquiry/]);
  stripe.escalate(inquiry);
  await stripe.flush();
  await app.seesOnly(`${PAYMENTS} button`, []);
  await app.seesOnly(PAYMENTS, [/Disputed .* \$5\.00 taken back/]);
  await app.browser.$(WEBHOOKS).scrollIntoView();
  await app.photograph("stripe-webhooks");
});
