import { expect, test } from "vitest";
import { chromiumPages, press, untilHeading } from "../stripe/support/browser";
import {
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

test("one code, shown before the first checkout, covers payments at links, the account and the storefront", async () => {
  const [site, page, phone] = await Promise.all([openSite(), newPage(), newPage()]);
  const first = await site.newChat();
  await page.goto(first.link);
  const code = await shown(page, "tb_recovery_");
  // The provider never sends this buyer back.
  await press(page, "by card");
  await untilHeading(page, "Pay $5.00");
  site.stripe.pay(site.stripe.sessionAt(page.url()));
  await site.stripe.flush();

  await paidChat(site, page);
  expect(await shown(page, "tb_recovery_")).toBe(code);
  await openAccount(site, page, first.key);
  await payByCard(page);
  expect(await shown(page, "tb_recovery_")).toBe(code);
  await page.goto(site.storefront);
  await press(page, "by card");
  await follow(page, "Continue to payment");
  await payAtCheckout(page);
  await first.call();

  // Into the box for a key, and broken over two lines.
  await openAccount(site, phone, ` ${code.slice(0, 30)} ${code.slice(30)}.`);
  const key = await shown(phone, "tb_live_");
  expect(await textOf(phone)).toContain("It has $19.99 now");
  expect(await site.balanceAfterCall(key)).toBe(19_980_000);
  await pressTwice(phone, "It is my code");
  await phone.goto((await site.newChat()).link);
  await untilHeading(phone, "You have $19.98 left");
  await site.tollbar.run("audit");
});

test("a used code shows its key's present balance, also after Back, a reload and a double click", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  await paidChat(site, page);
  const returnUrl = page.url();
  const code = await shown(page, "tb_recovery_");
  await page.goto(site.account);
  await page.getByLabel("Recovery code").fill(code);
  await pressTwice(page, "Move the credit");
  const key = await shown(page, "tb_live_");
  await site.balanceAfterCall(key);

  await follow(page, "Go to your account");
  await untilHeading(page, "$4.99");
  await page.goBack();
  await page.reload();
  expect([await shown(page, "tb_live_"), await textOf(page)]).toEqual([
    key,
    expect.stringContaining("It has $4.99 now"),
  ]);
  await page.goto(returnUrl);
  expect(await textOf(page)).toContain("moved to another key");

  await page.goto(site.account);
  await press(page, "Get a new key");
  await press(page, "Replace my key");
  await follow(page, "Go to your account");
  await press(page, "Sign out");
  await openAccount(site, page, code);
  expect(await page.getByRole("alert").innerText()).toContain("its key replaced");
  expect(await page.content()).not.toContain(key);
});

test("a tab that shows another code than the browser's says so before any checkout", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  const { link } = await site.newChat();
  await page.goto(link);
  // As when two first tabs are opened at once.
  await page.context().clearCookies();
  const otherTab = await page.context().newPage();
  await otherTab.goto(link);

  await press(page, "by card");
  expect(await page.getByRole("alert").innerText()).toContain("Another tab");
  expect(await shown(page, "tb_recovery_")).toBe(await shown(otherTab, "tb_recovery_"));
  await payByCard(page);
});
