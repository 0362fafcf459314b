import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { chromiumPages, press, untilHeading } from "../stripe/support/browser";
import { follow, openAccount, openSite, paidChat, payByCard, pressTwice, shown, textOf } from "./support/site";

const newPage = chromiumPages();

/** The amounts in the history, in cents. */
async function historyOf(page: Page): Promise<number[]> {
  const amounts = await page.getByRole("region", { name: "History" }).locator(".amount").allInnerTexts();
  return amounts.map((amount) => Math.round(Number(amount.replace("$", "")) * 100));
}

test("replacing a key shows one new key and one success, whatever is pressed twice or reloaded", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  const old = await paidChat(site, page);
  await openAccount(site, page, old.key);
  await press(page, "Get a new key");
  const key = await shown(page, "tb_live_");
  await page.reload();
  expect(await shown(page, "tb_live_")).toBe(key);
  await page.goBack();
  await press(page, "Get a new key");
  expect(await shown(page, "tb_live_")).toBe(key);

  await pressTwice(page, "Replace my key");
  for (const step of [async () => {}, () => page.reload(), () => page.goBack()]) {
    await step();
    expect(await textOf(page)).toMatch(new RegExp(`${key}.*Your old key no longer works`, "s"));
  }
  expect([await site.balanceAfterCall(old.key), await site.balanceAfterCall(key)]).toEqual([401, 4_990_000]);

  await follow(page, "Go to your account");
  await press(page, "Sign out");
  await page.goBack();
  await page.goBack();
  expect(await page.content()).not.toContain(key);
});

test("with two keys in two tabs, each form acts on the key that its tab shows", async () => {
  const [site, tab] = await Promise.all([openSite(), newPage()]);
  const [first, second] = [await paidChat(site, tab), await paidChat(site, tab)];
  const otherTab = await tab.context().newPage();
  await otherTab.goto(site.account);
  await openAccount(site, tab, first.key);
  await otherTab.getByLabel("Your key").fill(second.key);
  await press(otherTab, "Open");
  await untilHeading(otherTab, "$5.00");

  await payByCard(tab);
  await follow(tab, "Back to your account");
  await untilHeading(tab, "$10.00");
  await press(tab, "Get a new key");
  const key = await shown(tab, "tb_live_");
  await press(tab, "Replace my key");
  await payByCard(otherTab);
  const balances = await Promise.all([first.key, key, second.key].map(site.balanceAfterCall));
  expect(balances).toEqual([401, 9_990_000, 9_990_000]);

  await follow(tab, "Go to your account");
  await follow(otherTab, "Back to your account");
  await otherTab.getByLabel("After signing out").check();
  await press(otherTab, "Sign out");
  await openAccount(site, otherTab, second.key);
  await press(tab, "by card");
  expect(await tab.getByRole("alert").innerText()).toContain("Enter your key");
});

test("the history adds up to the balance after a gift, refunds and a recovery", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  const chat = await paidChat(site, page);
  const code = await shown(page, "tb_recovery_");
  await chat.call();
  await chat.call();
  await site.owner("call", "refund", "1");
  await site.owner("buyer", "credit", `${(await site.payments())[0]?.buyer}`, "2");
  await site.owner("payment", "refund", "1", "--amount", "1");
  await openAccount(site, page, code);
  await follow(page, "Go to your account");
  await untilHeading(page, "$3.99");
  expect(await historyOf(page)).toEqual([399]);

  await press(page, "Sign out");
  await openAccount(site, page, chat.key);
  await untilHeading(page, "$2.00");
  expect(await historyOf(page)).toEqual([-399, -100, 200, 1, -1, -1, 500]);
});

test("a pairing code opens the account on one other device", async () => {
  const [site, page, phone, third] = await Promise.all([openSite(), newPage(), newPage(), newPage()]);
  await openAccount(site, page, (await paidChat(site, page)).key);
  await page.getByText("Add another device").click();
  await pressTwice(page, "Get a pairing code");
  const code = await shown(page, "\\w{4}-");
  await page.reload();
  expect(await shown(page, "\\w{4}-")).toBe(code);

  await phone.goto(site.account);
  await phone.getByLabel("Your key").fill(code.toLowerCase().replaceAll("-", " "));
  await pressTwice(phone, "Open");
  await untilHeading(phone, "$5.00");
  await openAccount(site, third, code);
  expect(await third.getByRole("alert").innerText()).toContain("has been used");
  await page.reload();
  expect(await page.content()).not.toContain(code);
});

test("a buyer sets and lifts their own caps", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  const chat = await paidChat(site, page);
  await openAccount(site, page, chat.key);
  await page.getByText("Spending caps").click();
  const save = async (perDay: string, perCall: string) => {
    await page.getByLabel("Dollars a day").fill(perDay);
    await page.getByLabel("Dollars for one call").fill(perCall);
    await Promise.all([page.waitForEvent("load"), press(page, "Save caps")]);
  };

  await save("lots", "");
  expect(await page.getByRole("alert").innerText()).toContain("Nothing was saved");
  await save("", "0.005");
  expect((await chat.call()).receipt).toBeUndefined();
  await save("0.01", "");
  expect(await textOf(page)).toContain("can spend $0.01 a day.");
  expect([await site.balanceAfterCall(chat.key), await site.balanceAfterCall(chat.key)]).toEqual([4_990_000, 429]);
  await save("", "");
  expect(await site.balanceAfterCall(chat.key)).toBe(4_980_000);
});
