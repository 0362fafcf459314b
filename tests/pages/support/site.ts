import type { Page } from "playwright-core";
import { press, untilHeading } from "../../stripe/support/browser";
import { stripeShop } from "../../stripe/support/shop";
import { Caller } from "../../support/caller";
import { Tollbar } from "../../support/tollbar";
import { SshHost } from "../../tunnels/support/ssh-host";

export type Site = Awaited<ReturnType<typeof openSite>>;

/** A live shop over https behind nginx, whose checkout is on another site. */
export async function openSite() {
  const tollbar = Tollbar.forTest();
  const host = await SshHost.start();
  tollbar.env.SSL_CERT_FILE = host.caFile;
  const shop = await stripeShop({ tollbar, live: true });
  const { stripe } = shop;
  stripe.pageOrigin = stripe.url.replace("127.0.0.1", "localhost");
  await tollbar.run(...host.command(), "--port", "0");
  await tollbar.run("publish", "server", "shop", "--remembers", "no");
  await tollbar.run("seller", "--name", "Lantern Docs", "--tagline", "Library documentation for agents");

  const stranger = new Caller(`${host.address}/mcp/shop`);
  const tls = { agent: host.agent };
  const call = (key: string | undefined) => stranger.withKey(key).call("echo", {}, tls);

  /** An agent that has just been asked to pay. */
  async function newChat() {
    const { key, payment_url } = (await stranger.call("echo", {}, tls)).offer;
    return { key: key ?? "", link: payment_url, call: () => call(key) };
  }

  return {
    ...shop,
    host,
    account: `${host.address}/account`,
    storefront: `${host.address}/s/shop`,
    newChat,
    /** What a key has left after one more call, or else the status of its refusal. */
    balanceAfterCall: async (key: string) => {
      const { receipt, status } = await call(key);
      return receipt?.balance_micros ?? status;
    },
  };
}

export const textOf = (page: Page) => page.locator("main").innerText();

export function shown(page: Page, prefix: string): Promise<string> {
  return page
    .locator("pre", { hasText: new RegExp(`^${prefix}`) })
    .first()
    .innerText();
}

export const follow = (page: Page, name: string) => page.getByRole("link", { name }).first().click();

export async function chooseAmount(page: Page, dollars: string): Promise<void> {
  await page.getByRole("radio", { name: "Another amount" }).check();
  await page.getByLabel("Amount in dollars").fill(dollars);
}

/** From the provider's page back to the shop's. */
export async function payAtCheckout(page: Page): Promise<void> {
  await press(page, "Card");
  await untilHeading(page, "of credit has been added");
}

/** Pays the first amount on the page that is open. */
export async function payByCard(page: Page): Promise<void> {
  await press(page, "by card");
  await untilHeading(page, "Pay $");
  await payAtCheckout(page);
}

/** A chat whose link this browser has paid $5 at. */
export async function paidChat(site: Site, page: Page) {
  const chat = await site.newChat();
  await page.goto(chat.link);
  await payByCard(page);
  return chat;
}

export async function openAccount(site: Site, page: Page, typed: string): Promise<void> {
  await page.goto(site.account);
  await page.getByLabel("Your key").fill(typed);
  await press(page, "Open");
}

/** A double click: the first request arrives, and the browser drops its answer for the second's. */
export async function pressTwice(page: Page, name: string): Promise<void> {
  await page.route(
    () => true,
    async (route) => {
      const cookies = await page.context().cookies();
      const headers = { ...(await route.request().allHeaders()), "sec-fetch-mode": "navigate" };
      await route.fetch({ headers, maxRedirects: 0 });
      await page.context().clearCookies();
      await page.context().addCookies(cookies);
      await route.continue();
    },
    { times: 1 },
  );
  await Promise.all([page.waitForEvent("load"), press(page, name)]);
}
