import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { PRICE } from "../support/shop";
import { chromiumPages, photograph, press, untilHeading } from "./support/browser";
import { DOLLAR, stripeShop } from "./support/shop";

const newPage = chromiumPages();

async function namedShop() {
  const shop = await stripeShop({ live: true });
  // Another site, as Stripe's is, so that cookies meet the rules that they really do.
  shop.stripe.pageOrigin = shop.stripe.url.replace("127.0.0.1", "localhost");
  await shop.tollbar.run(
    ...["seller", "--name", "Lantern Docs", "--tagline", "Library documentation for agents"],
    ...["--contact", "help@lantern.test", "--terms", "https://lantern.test/terms", "--amounts", "5", "10", "25"],
  );
  return shop;
}

async function payByCard(page: Page, total: string): Promise<void> {
  await press(page, "by card");
  await payAtStripe(page, total);
}

async function payAtStripe(page: Page, total: string): Promise<void> {
  await untilHeading(page, `Pay ${total}`);
  await press(page, "Card");
  await untilHeading(page, `${total} of credit has been added`);
}

function shown(page: Page, prefix: string): Promise<string> {
  return page.locator("pre", { hasText: new RegExp(`^${prefix}`) }).innerText();
}

test("a person pays at an offer's link, the agent's retry runs, and the recovery code rescues the rest", async () => {
  const [{ tollbar, stripe, stranger, fixture, newProspect }, page] = await Promise.all([namedShop(), newPage()]);
  const agent = await newProspect();
  await page.goto(agent.paymentUrl);
  await page.getByRole("radio", { name: "$10 about 1,000 calls" }).check();
  expect(await page.locator("main").innerText()).toMatch(/Lantern Docs.*echo.*\$0\.01/s);
  await photograph(page, "pay");
  await payByCard(page, "$10.00");
  await photograph(page, "return");
  await stripe.flush();

  const retry = await agent.call("echo", { text: "paid for" });
  expect([retry.said, retry.receipt?.balance_micros]).toEqual(["paid for", 10 * DOLLAR - PRICE]);
  expect(fixture.runs()).toHaveLength(1);
  expect(await page.content()).not.toContain(agent.key);

  const code = await shown(page, "tb_recovery_");
  await page.getByRole("link", { name: "your account" }).first().click();
  await photograph(page, "sign-in");
  await page.getByLabel("Recovery code").fill(code);
  await press(page, "Move the credit");
  const rescued = stranger.withKey(await shown(page, "tb_live_"));
  expect((await rescued.call("echo")).receipt?.balance_micros).toBe(10 * DOLLAR - 2 * PRICE);
  await tollbar.run("audit");
});

test("the return page waits by itself until a bank payment clears", async () => {
  const [{ stripe, newProspect }, page] = await Promise.all([namedShop(), newPage()]);
  await page.goto((await newProspect()).paymentUrl);
  await press(page, "by card");
  await untilHeading(page, "Pay $5.00");
  const session = stripe.sessionAt(page.url());
  await press(page, "Bank");
  await untilHeading(page, "Waiting for your payment");

  stripe.clear(session);
  await stripe.flush();
  await untilHeading(page, "$5.00 of credit has been added");
});

test("a person buys a key at the storefront, then tops it up and replaces it at the account page", async () => {
  const [{ tollbar, stranger }, page, elsewhere] = await Promise.all([namedShop(), newPage(), newPage()]);
  await page.goto(`${tollbar.origin}/s/shop`);
  await photograph(page, "storefront");
  await press(page, "by card");
  const key = await shown(page, "tb_live_");
  await photograph(page, "storefront-key");
  await page.getByRole("link", { name: "Continue to payment" }).click();
  await payAtStripe(page, "$5.00");
  await photograph(page, "storefront-return");
  expect(await shown(page, "tb_live_")).toBe(key);
  expect((await stranger.withKey(key).call("echo")).status).toBe(200);
  await elsewhere.goto(page.url());
  await untilHeading(elsewhere, "$5.00 of credit has been added");
  expect(await elsewhere.content()).not.toContain(key);

  await page.goto(`${tollbar.origin}/account`);
  await page.getByLabel("Your key").fill(key);
  await press(page, "Open");
  await untilHeading(page, "$4.99");
  await page.getByRole("radio", { name: "Another amount" }).check();
  await page.getByLabel("Amount in dollars").fill("7.50");
  await payByCard(page, "$7.50");
  await page.getByRole("link", { name: "Back to your account" }).click();
  await untilHeading(page, "$12.49");
  await photograph(page, "account");

  await press(page, "Get a new key");
  const newKey = await shown(page, "tb_live_");
  await press(page, "Replace my key");
  await page.getByRole("link", { name: "Go to your account" }).click();
  expect((await stranger.withKey(key).call("echo")).status).toBe(401);
  expect((await stranger.withKey(newKey).call("echo")).receipt?.balance_micros).toBe(12_480_000);

  await press(page, "Sign out");
  await page.getByLabel("Your key").waitFor();
});
