// Photographs each screen of the real window for the manual, after a month of made-up trade. Stripe is the tests' fake,
// and the public address is an SSH tunnel on loopback.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { FakeStripe } from "../stripe/fake-stripe";
import { Caller } from "../support/caller";
import { openCheckout } from "../support/checkout";
import { Clock, HOUR } from "../support/clock";
import { testsPath } from "../support/paths";
import { Tollbar } from "../support/tollbar";
import { SshHost } from "../tunnels/support/ssh-host";
import { type AppWindow, labelled } from "../window/app-window";
import { openWindow } from "../window/desktop";

const DAYS = 29;
const BUYERS = ["Acme Research", "Northwind", "nightly-evals", "Globex", "support-bot", "Initech", "Hooli Labs"];
const PLANS = [
  ["docs", "search_docs", "0.02"],
  ["docs", "search_docs", "0.10", "--when", "limit > 10"],
  ["docs", "get_page", "0.01", "--free-per-day", "20"],
  ["market", "quote", "0.02", "--per", "symbols", "--ceiling", "0.50", "--cost", "0.01"],
  ["market", "history", "0.002", "--per", "days", "--floor", "0.05", "--ceiling", "1", "--cost", "0.04"],
];
const CALLS = [
  { server: "docs", tool: "search_docs", args: { query: "refunds", limit: 1 } },
  { server: "market", tool: "quote", args: { symbols: ["ACME", "BOLT", "CRUX"] } },
  { server: "docs", tool: "search_docs", args: { query: "webhook signature", limit: 20 } },
  { server: "docs", tool: "get_page", args: { page: "install" } },
  { server: "market", tool: "history", args: { symbol: "DUNE", days: 90 } },
];

class Shop {
  private readonly keys: string[] = [];
  private seed = 1;

  constructor(
    private readonly tollbar: Tollbar,
    private readonly stripe: FakeStripe,
  ) {}

  async open(): Promise<void> {
    const { tollbar, stripe } = this;
    await tollbar.serve();
    for (const server of ["docs", "market"]) {
      await tollbar.run("server", "add", server, "--sample", server);
      await tollbar.run("server", "mode", server, "live");
    }
    for (const plan of PLANS) await tollbar.run("price", "set", ...plan);
    await tollbar.run("seller", "--name", "Example Data", "--contact", "help@example.com");
    const { secret } = stripe.dashboardEndpoint(`${tollbar.origin}/webhooks/live/stripe`);
    await stripe.addTo(tollbar, `${stripe.key} ${secret}`).output();
  }

  async addBuyer(name: string): Promise<void> {
    this.keys.push((await this.tollbar.createKey(name, "--live")).key);
  }

  /** One call by one of the buyers, who pays by card and retries if out of credit. */
  async trade(): Promise<void> {
    const { server, tool, args } = this.pick(CALLS);
    const buyer = this.stranger(server).withKey(this.pick(this.keys));
    const reply = await buyer.call(tool, args);
    if (reply.status !== 402) return;
    const checkout = await openCheckout(reply.offer.payment_url, "stripe", this.pick(["10", "25"]));
    this.stripe.pay(this.stripe.sessionAt(checkout));
    await this.stripe.flush();
    expect((await buyer.call(tool, args)).receipt).toBeDefined();
  }

  stranger(server: string): Caller {
    return new Caller(`${this.tollbar.origin}/mcp/${server}`);
  }

  /** Seeded, so that each run shows the same trade. */
  pick<T>(choices: T[]): T {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return choices[this.seed % choices.length] as T;
  }
}

async function photograph(app: AppWindow, name: string): Promise<void> {
  await app.browser.$("main h1").moveTo();
  // Charts and panes slide into place.
  await sleep(1500);
  await app.browser.saveScreenshot(testsPath("../docs/images", `${name}.png`));
}

test("the manual's screenshots", async () => {
  const tollbar = Tollbar.forTest();
  const host = await SshHost.start();
  tollbar.env.SSL_CERT_FILE = host.caFile;
  const clock = new Clock(tollbar);
  clock.advance(-DAYS * 24 * HOUR);
  const stripe = await FakeStripe.forTest({ live: true });
  stripe.now = () => clock.now();
  const shop = new Shop(tollbar, stripe);
  await shop.open();

  for (let day = 0; day < DAYS; day++) {
    const newcomer = BUYERS[day / 3];
    if (newcomer) await shop.addBuyer(newcomer);
    const calls = 10 + 2 * day + shop.pick([0, 5, 10, 25]);
    for (let call = 0; call < calls; call++) await shop.trade();
    clock.advance(24 * HOUR);
  }
  await tollbar.run(...host.command(), "--port", "0");
  for (const server of ["docs", "market"]) await tollbar.run("publish", "server", server, "--remembers", "no");
  await tollbar.run("backup");

  const app = await openWindow(tollbar);
  await app.click("Live", labelled("Ledger to show"));
  // Long enough to fill the feed's chart.
  for (let second = 0; second < 120; second++) {
    const calls = shop.pick([1, 1, 2, 4]);
    for (let call = 0; call < calls; call++) await shop.trade();
    if (second % 7 === 0) await shop.stranger("market").call("quote", { symbols: ["ECHO"] });
    await sleep(1000);
  }

  await app.click("Feed", "nav");
  await app.click("market/history", `${labelled("Calls")} tbody tr`);
  await app.sees(labelled("How this sale went"), /charged/i);
  await photograph(app, "feed");

  await app.click("docs", "nav");
  await app.click("search_docs");
  await app.sees(labelled("Tool"), "limit");
  await photograph(app, "server");

  await app.click("Earnings", "nav");
  await app.click("Date range");
  await app.click("Last 30 days");
  await app.sees("main header", "The books balance");
  await photograph(app, "earnings");

  await app.click("Buyers", "nav");
  await app.click("Acme Research", "main");
  await photograph(app, "buyers");

  await app.click("Payments", "nav");
  await app.sees(labelled("Credit payments"), "Credited");
  await photograph(app, "payments");

  await app.click("Publish", "nav");
  await app.sees(labelled("Go-live checklist"), "docs is live");
  await photograph(app, "publish");

  await app.shortcut(",");
  await app.sees("main", "Back up now");
  await photograph(app, "settings");
});
