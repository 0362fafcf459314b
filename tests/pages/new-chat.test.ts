import { expect, test } from "vitest";
import { chromiumPages, press, untilHeading } from "../stripe/support/browser";
import { follow, openAccount, openSite, paidChat, pressTwice, textOf } from "./support/site";

const newPage = chromiumPages();

test("a new chat's page offers what is left, moves it once, and lets the payer take it back", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  const first = await paidChat(site, page);
  expect(await textOf(page)).toContain("Keep your credit for every chat");
  expect(await textOf(page)).toContain(`${site.host.address}/connect/shop`);
  await first.call();
  await site.tollbar.restart();
  await expect.poll(() => site.newChat().then(Boolean, () => false), { timeout: 30_000 }).toBe(true);

  // The link is opened from another site, as from a chat.
  const second = await site.newChat();
  await page.goto(`${site.stripe.pageOrigin}/pay/${site.stripe.sessions[0]?.id}`);
  await page.setContent(`<a href="${second.link}">Pay</a>`);
  await follow(page, "Pay");
  await untilHeading(page, "You have $4.99 left");
  const otherTab = await page.context().newPage();
  await otherTab.goto(second.link);

  await pressTwice(page, "Use $1.00 here");
  await press(otherTab, "Use $1.00 here");
  await untilHeading(otherTab, "Ask your agent to try again");
  await page.reload();
  await page.goBack();
  await untilHeading(page, "Ask your agent to try again");
  expect(await site.balanceAfterCall(second.key)).toBe(990_000);

  await page.goto(site.account);
  await untilHeading(page, "You have $4.98 left");
  expect(await textOf(page)).toMatch(/\$1\.00 used in another chat.*\$5\.00 paid/s);
  await pressTwice(page, "Take back $0.99");
  expect([await site.balanceAfterCall(second.key), await site.balanceAfterCall(first.key)]).toEqual([402, 4_970_000]);
  await site.tollbar.run("audit");
});

test("the payer's cookie is long-lived, is out of reach of scripts and other hosts, and can be forgotten", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  await paidChat(site, page);
  const [cookie] = await page.context().cookies(site.account);
  expect(cookie).toMatchObject({ secure: true, httpOnly: true, sameSite: "Lax", path: "/" });
  expect(cookie?.name).toMatch(/^__Host-/);
  expect(cookie?.expires).toBeGreaterThan(Date.now() / 1000 + 365 * 86_400);

  await page.goto(site.account);
  await page.getByText("Where your credit went").click();
  await press(page, "Forget my payments");
  await page.getByLabel("I could lose $5.00").check();
  await press(page, "Forget my payments");
  await page.goto((await site.newChat()).link);
  expect(await textOf(page)).not.toContain("You have");
});

test("a person brings all that is left to an account of their own", async () => {
  const [site, page] = await Promise.all([openSite(), newPage()]);
  await paidChat(site, page);
  const own = await site.newChat();
  await openAccount(site, page, own.key);
  await pressTwice(page, "Move $5.00 to this account");

  await untilHeading(page, "$5.00");
  expect(await site.balanceAfterCall(own.key)).toBe(4_990_000);
});
