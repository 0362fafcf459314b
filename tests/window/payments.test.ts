import { expect, test } from "vitest";
import { altered, CHECKOUT_URL, newSecret, Provider, refundOf } from "../support/provider";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

const CHECKOUT = labelled("Your own checkout");
const WALLETS = labelled("Agent wallets");
const PAYMENTS = `${labelled("Credit payments")} tbody tr`;
const ADDRESS = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";

test("a live server that cannot be paid leads to Payments, where a checkout is connected", async () => {
  const { tollbar, newProspect } = await openShop();
  await tollbar.run("server", "mode", "shop", "live");
  const app = await openWindow(tollbar);
  await app.click("Set up payments");
  await app.sees("main header", "in live mode");
  await app.sees(WALLETS, "Set up");
  await app.photograph("payments-empty");

  const secret = newSecret();
  await app.click("Set up", CHECKOUT);
  await app.fill("Checkout URL", "checkout");
  await app.fill("Webhook secret", secret);
  await app.click("Save", CHECKOUT);
  await app.sees(`${CHECKOUT} [role=alert]`, "Give it in full");
  await app.seesOnly(`${CHECKOUT} label:has(+ [aria-invalid=true])`, ["Checkout URL"]);
  await app.photograph("checkout-form");
  await app.fill("Checkout URL", CHECKOUT_URL);
  await app.click("Save", CHECKOUT);
  await app.sees(CHECKOUT, "/webhooks/live/custom");

  const [webhookUrl = ""] = await app.texts(`${CHECKOUT} code`);
  await new Provider(webhookUrl, secret).pay((await newProspect()).paymentUrl, "5");
  await app.seesOnly(PAYMENTS, [/Credited .* custom \$5\.00 \$5\.00/]);
});

test("held payments come first and are accepted, and an odd refund is pointed out", async () => {
  const { tollbar, newProspect } = await openShop();
  const [provider, { paymentUrl }] = [await Provider.connect(tollbar), await newProspect()];
  await provider.report(altered(await provider.collect(paymentUrl), { currency: "EUR" }));
  await provider.report(altered(await provider.collect(paymentUrl), { amount_micros: 4_000_000 }));
  const refunded = altered(await provider.collect(paymentUrl), { payment_id: "<b>order</b>" });
  await provider.report(refunded);
  await provider.report(altered(refundOf(refunded, 1_000_000), { currency: "EUR" }));
  const app = await openWindow(tollbar);
  await app.click("Payments");
  await app.sees("main", "The built-in test rail is always there");
  await app.seesOnly(PAYMENTS, [
    /Held .* \$4\.00/,
    /Held .* 5\.00 EUR/,
    /<b>order<\/b>.* 1 refund in another currency/,
  ]);

  await app.click("Accept", PAYMENTS);
  expect(await app.valueOf("Credit to give")).toBe("$4.00");
  await app.click("Credit the buyer");
  await app.seesOnly(PAYMENTS, ["Held", "Credited", "Credited"]);
  await app.seesOnly("[role=dialog]", []);
  await app.photograph("credit-payments");
  await app.click("Accept", PAYMENTS);
  await app.fill("Credit to give", "5.40");
  await app.click("Credit the buyer");
  await app.seesOnly(PAYMENTS, ["Credited", "$4.00 $4.00", "5.00 EUR $5.40"]);
  expect(await tollbar.earnings()).toMatchObject({ held_payments: 0, unspent_micros: 14_400_000 });
});

// This never saves the form, whose defaults are public hosts.
test("a receiving address is checked as it is typed, and a key is asked for only where it is needed", async () => {
  const app = await openWindow((await openShop()).tollbar);
  await app.click("Payments");
  await app.click("Set up", WALLETS);
  await app.sees(WALLETS, "Tollbar never needs a private key");

  await app.fill("Receiving address", ADDRESS.replace("5aA", "5aa"));
  await app.sees(WALLETS, "fails its checksum");
  await app.fill("Receiving address", "1".repeat(64));
  await app.sees(WALLETS, "looks like a private key");
  await app.seesOnly(`${WALLETS} [type=submit]:enabled`, []);
  await app.fill("Receiving address", ADDRESS.toLowerCase());
  await app.sees(WALLETS, `Payments will go to ${ADDRESS}`);
  await app.seesOnly(`${WALLETS} [type=submit]:enabled`, ["Accept wallet payments"]);
  await app.seesOnly(`${WALLETS} label`, ["Receiving address", "Network", "Facilitator"]);
  await app.seesOnly(`${WALLETS} [role=switch][aria-checked=true]`, []);

  await app.choose("Facilitator", "Coinbase");
  await app.click("Advanced");
  await app.sees(WALLETS, /Coinbase API key.*Node URL/);
  await app.photograph("wallet-form");
});
