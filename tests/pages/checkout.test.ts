import { expect, test } from "vitest";
import { chromiumPages, press, untilHeading } from "../stripe/support/browser";
import {
  chooseAmount,
  follow,
  openAccount,
  openSite,
  paidChat,
  payAtCheckout,
  payByCard,
  pressTwice,
  shown,
  textOf,
} from "./support/site";

const newPage = chromiumPages();

test("a bank payment that fails says so and can be tried again, and waiting does not trap Back", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  const chat = await site.newChat();
  await page.goto(chat.link);
  await press(page, "by card");
  await untilHeading(page, "Pay $5.00");
  const checkoutUrl = page.url();
  await press(page, "Bank");
  await page.waitForURL(/since=/);
  await page.waitForEvent("load");
  expect(await textOf(page)).toMatch(/Waiting for your payment.*declined.*Try again/s);
  await page.goBack();
  expect(page.url()).toBe(checkoutUrl);
  await page.goForward();

  site.stripe.bounce(site.stripe.sessionAt(checkoutUrl));
  await site.stripe.flush();
  await untilHeading(page, "The payment did not go through");
  await follow(page, "Try again");
  await payByCard(page);
  expect(await site.balanceAfterCall(chat.key)).toBe(4_990_000);
});

test("a payment that is too small for the call names the shortfall, before and after", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  await site.tollbar.run("price", "set", "shop", "echo", "1.25");
  const chat = await site.newChat();
  await page.goto(chat.link);
  await chooseAmount(page, "0.60");
  await press(page, "by card");
  expect(await page.getByRole("alert").innerText()).toContain("$0.65 short");
  await press(page, "by card");
  await untilHeading(page, "Pay $0.60");
  await page.goBack();
  await payByCard(page);
  expect(await textOf(page)).toContain("$0.65 short");
  expect(await textOf(page)).not.toContain("try again");
  expect((await chat.call()).text).toContain("$0.65");

  await follow(page, "Add the rest");
  expect(await textOf(page)).toContain("$0.65 short");
  await chooseAmount(page, "0.65");
  await payByCard(page);
  expect(await textOf(page)).toContain("ask your agent to try again");
  expect(await site.balanceAfterCall(chat.key)).toBe(0);
});

test("a mistyped amount is kept beside its mistake, and Back from the checkout returns to the form", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  await page.goto((await site.newChat()).link);
  await chooseAmount(page, "five");
  await press(page, "by card");
  expect(await page.getByRole("alert").innerText()).toContain("is not an amount");
  expect(await page.getByLabel("Amount in dollars").inputValue()).toBe("five");
  await chooseAmount(page, "7");
  await press(page, "by card");
  await untilHeading(page, "Pay $7.00");

  await page.goBack();
  await untilHeading(page, "Add credit");
});

test("the storefront shows one key through Back, a reload, a double click and a second tab, until it is paid for", async () => {
  const [site, page, elsewhere] = await Promise.all([openSite(), newPage(), newPage()]);
  await page.goto(site.storefront);
  await pressTwice(page, "by card");
  const key = await shown(page, "tb_live_");
  await page.reload();
  expect(await shown(page, "tb_live_")).toBe(key);
  await elsewhere.goto(page.url());
  await untilHeading(elsewhere, "There is no key to show");
  await follow(page, "Continue to payment");
  await untilHeading(page, "Pay $5.00");
  await page.goBack();
  expect(await shown(page, "tb_live_")).toBe(key);

  const otherTab = await page.context().newPage();
  await otherTab.goto(site.storefront);
  await chooseAmount(otherTab, "7");
  await press(otherTab, "by card");
  expect(await shown(otherTab, "tb_live_")).toBe(key);
  await follow(otherTab, "Continue to payment");
  await payAtCheckout(otherTab);
  expect(await site.balanceAfterCall(key)).toBe(6_990_000);
  await otherTab.goBack();
  await otherTab.goBack();
  expect([await shown(otherTab, "tb_live_"), await textOf(otherTab)]).toEqual([
    key,
    expect.stringContaining("is over"),
  ]);

  await page.goto(site.storefront);
  await press(page, "by card");
  expect(await shown(page, "tb_live_")).not.toBe(key);
});

test("a return page that is opened again shows a replaced key and a refund", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  await page.goto(site.storefront);
  await press(page, "by card");
  await follow(page, "Continue to payment");
  await payAtCheckout(page);
  const [returnUrl, key] = [page.url(), await shown(page, "tb_live_")];
  await openAccount(site, page, key);
  await press(page, "Get a new key");
  await press(page, "Replace my key");
  await page.goto(returnUrl);
  expect(await page.content()).not.toContain(key);
  expect(await textOf(page)).toContain("replaced or revoked");

  await paidChat(site, page);
  await site.owner("payment", "refund", "2", "--amount", "2");
  await page.reload();
  expect(await textOf(page)).toContain("$2.00 of $5.00 was refunded");
  await site.owner("payment", "refund", "2", "--all");
  await page.reload();
  await untilHeading(page, "This payment was refunded");
  expect(await textOf(page)).not.toMatch(/Paid|try again/);
});

test("a storefront's estimate is a range where prices differ", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  await site.tollbar.run("price", "set", "shop", "echo", "0.0001");
  await site.tollbar.run("price", "set", "shop", "search", "2");
  await page.goto(site.storefront);

  expect(await textOf(page)).toMatch(/\$5\s+2 to 50,000 calls.*from \$0\.0001 to \$2\.00/s);
});
