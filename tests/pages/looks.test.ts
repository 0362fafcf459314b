import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { App } from "../sign-in/support/app";
import { via } from "../sign-in/support/person";
import { chromiumPages, press, SIZES, untilHeading } from "../stripe/support/browser";
import { testsPath } from "../support/paths";
import { publicListener } from "../tunnels/support/public";
import { chooseAmount, follow, openAccount, openSite, payAtCheckout, payByCard, shown, textOf } from "./support/site";

const newPage = chromiumPages();
const ON_A_PHONE = { javaScriptEnabled: true, viewport: SIZES.phone };
// axe-core is slow, and each test runs it some ten times.
const PATIENT = { timeout: 180_000 };

/** Checks the page in light and dark, and saves `page-NAME-light.png` and `page-NAME-dark.png` in `tests/screenshots`. */
async function inspect(page: Page, name: string): Promise<void> {
  await page.waitForLoadState();
  expect.soft(await textOf(page), name).toContain("Lantern Docs");
  expect.soft(await page.locator("main").locator("a, button").count(), `the ways on from ${name}`).toBeGreaterThan(0);
  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    const findings = await page.evaluate(async () => {
      const inPage: typeof axe = Reflect.get(window, "axe");
      const { violations } = await inPage.run(document, { resultTypes: ["violations"], preload: false });
      return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 160)}`));
    });
    expect.soft(findings, `${name}, ${colorScheme}`).toEqual([]);
    const path = testsPath("screenshots", `page-${name}-${colorScheme}.png`);
    const png = await page.screenshot({ path, fullPage: true });
    expect.soft(png.readUInt32BE(16), `the width of ${name}`).toBe(SIZES.phone.width);
  }
}

test("the pages around a link fit a phone, name the seller and have no axe-core findings", PATIENT, async () => {
  const [site, page] = await Promise.all([openSite(), newPage(ON_A_PHONE)]);
  await site.tollbar.run("price", "set", "shop", "echo", "0.75");
  const first = await site.newChat();
  await page.goto(first.link);
  expect(await textOf(page)).toContain("You pay only for results");
  await inspect(page, "pay");
  await chooseAmount(page, "0.50");
  await press(page, "by card");
  await inspect(page, "pay-short");
  await press(page, "by card");
  await untilHeading(page, "Pay $0.50");
  const session = site.stripe.sessionAt(page.url());
  site.stripe.payByBank(session);
  await page.goto(`${session.success_url}?since=0`);
  await inspect(page, "return-waiting");
  site.stripe.bounce(session);
  await site.stripe.flush();
  await follow(page, "Check again");
  await inspect(page, "return-failed");
  await follow(page, "Try again");
  await payByCard(page);
  await inspect(page, "return");

  await first.call();
  await page.goto((await site.newChat()).link);
  await inspect(page, "pay-again");
  await press(page, "Use $1.00 here");
  await inspect(page, "pay-ready");
  await page.goto(site.account);
  await inspect(page, "sign-in");
  const behindProxy = via((await publicListener(site.tollbar))?.port ?? 0);
  await page.goto((await App.at(`${site.host.address}/connect/shop`, behindProxy)).consentUrl());
  expect(await page.getByLabel("Bring the $4.25").isChecked()).toBe(true);
  await inspect(page, "consent-with-credit");
});

test("the storefront, the account and error pages do too", PATIENT, async () => {
  const [site, page] = await Promise.all([openSite(), newPage(ON_A_PHONE)]);
  await page.goto(site.storefront);
  await inspect(page, "storefront");
  await press(page, "by card");
  await inspect(page, "save-key");
  const key = await shown(page, "tb_live_");
  await follow(page, "Continue to payment");
  await payAtCheckout(page);
  await inspect(page, "storefront-return");

  await site.balanceAfterCall(key);
  const behindProxy = via((await publicListener(site.tollbar))?.port ?? 0);
  await (await App.at(`${site.host.address}/connect/shop`, behindProxy)).signIn(undefined, { key });
  await openAccount(site, page, key);
  expect(await textOf(page)).toContain("Connected apps");
  await inspect(page, "account");
  await page.getByText("Add another device").click();
  await press(page, "Get a pairing code");
  await page.getByText("Spending caps").click();
  await inspect(page, "account-open");
  await press(page, "Get a new key");
  await inspect(page, "new-key");

  for (const path of ["pay/cut", "return/cut", "s/absent", "nowhere", "pay", "pay/%ff"]) {
    expect((await page.goto(`${site.host.address}/${path}`))?.status(), path).toBe(404);
    await inspect(page, "error");
  }
});

test("where scripts run, a button copies the recovery code", async () => {
  const [site, page] = await Promise.all([
    openSite(),
    newPage({ ...ON_A_PHONE, permissions: ["clipboard-read", "clipboard-write"] }),
  ]);
  await page.goto((await site.newChat()).link);
  await press(page, "Copy");
  await page.getByRole("button", { name: "Copied" }).waitFor();

  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(await shown(page, "tb_recovery_"));
});
