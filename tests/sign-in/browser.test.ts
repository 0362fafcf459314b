import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { chromiumPages, photograph, press } from "../stripe/support/browser";
import { payWithPlayMoney } from "../support/checkout";
import { type App, jsonOf, type Tokens } from "./support/app";
import { shopWithApp } from "./support/shop";

const newPage = chromiumPages();

/** Makes the app one that listens on this computer. */
async function listenForCallback(app: App): Promise<void> {
  const server = createServer((_, response) => response.end("Signed in")).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  app.redirectUri = `http://localhost:${(server.address() as AddressInfo).port}/callback`;
  app.clientId = "https://claude.ai/oauth/claude-code-client-metadata";
}

async function callerAfterAllowing(page: Page, app: App) {
  await press(page, "Allow");
  await page.waitForURL(/\/callback\?/);
  return app.caller(jsonOf<Tokens>(await app.exchange(new URL(page.url()).searchParams.get("code") ?? "")));
}

test("without scripts, a person makes an account, finds it again after Back, and brings its key to another browser", async () => {
  const { app } = await shopWithApp();
  const page = await newPage();
  await page.goto(app.consentUrl());
  await photograph(page, "consent-new");
  await listenForCallback(app);
  await page.goto(app.consentUrl());
  const password = page.locator("input[type=password][autocomplete=new-password]");
  const key = await password.inputValue();
  await page.reload();
  expect([await password.inputValue(), await page.locator("pre").textContent()]).toEqual([key, key]);
  expect(await page.locator("[autocomplete=current-password]").count()).toBe(0);
  await payWithPlayMoney((await (await callerAfterAllowing(page, app)).call("echo")).offer.payment_url);

  await page.goBack();
  await page.getByText("This browser's account").waitFor();
  await photograph(page, "consent-known");
  expect((await (await callerAfterAllowing(page, app)).call("echo")).receipt?.balance_micros).toBe(4_990_000);

  const other = await newPage();
  await other.goto(app.consentUrl());
  await other.getByRole("link", { name: "Use a saved key" }).click();
  const saved = other.locator("[autocomplete=current-password]");
  await saved.fill("a mistake");
  await press(other, "Allow");
  await other.getByRole("alert").waitFor();
  await photograph(other, "consent-saved");
  await saved.fill(key);
  expect((await (await callerAfterAllowing(other, app)).call("echo")).receipt?.balance_micros).toBe(4_980_000);
});
