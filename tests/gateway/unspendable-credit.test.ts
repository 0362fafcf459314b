import { expect, test } from "vitest";
import { AS_JSON, bearer, read } from "../stripe/support/pages";
import { Disk } from "../support/disk";
import { type Headers, redirectOf, send, submit } from "../support/http";
import { schemaOf } from "../support/listed-fixture";
import { Provider } from "../support/provider";
import { publishServer } from "../support/publish";
import { addSearchShop } from "../support/search-shop";
import { addShop, openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { throughTunnel } from "../support/tunnel";
import { until } from "../support/until";

const PURCHASE = { rail: "test", amount: "25" };

async function expectOpen(url: string, headers: Headers = {}): Promise<void> {
  redirectOf(await submit(url, PURCHASE, headers));
}

/** The page gives the reason in place of a form, and a form that is posted anyway opens no checkout. */
async function expectClosed(url: string, headers: Headers, status: number, reason: RegExp): Promise<void> {
  const posted = await submit(url, PURCHASE, { ...AS_JSON, ...headers });
  expect(posted.status, url).toBe(status);
  expect(JSON.parse(posted.text).error, url).toMatch(reason);
  const { text } = await send(url, { headers });
  expect(text, url).toMatch(reason);
  expect(text, url).not.toContain('name="rail"');
}

/** A shop with a buyer who has no credit, and the three pages at which they could buy some. */
async function shopWithPages(tollbar = Tollbar.forTest()) {
  const shop = await openShop({ tollbar });
  const issued = await tollbar.createKey("buyer");
  const link = (await shop.stranger.withKey(issued.key).call("echo")).offer.payment_url;
  const [account, storefront] = [`${tollbar.origin}/account`, `${tollbar.origin}/s/shop`];
  return { ...shop, issued, link, account, storefront, pages: [link, account, storefront], key: bearer(issued.key) };
}

test("no page sells credit for a stopped server, and each does again once it runs", async () => {
  const { tollbar, pages, key } = await shopWithPages();
  await tollbar.run("server", "stop", "shop");
  for (const page of pages) {
    await expectClosed(page, key, 503, /not running/);
    expect(await read(page, key)).toMatchObject({ rails: [], closed: { code: "not_running" } });
  }

  await tollbar.run("server", "start", "shop");
  for (const page of pages) await expectOpen(page, key);
});

test("no page sells credit for a server that keeps crashing", async () => {
  const { tollbar, fixture, pages, key, newBuyer } = await shopWithPages();
  fixture.break();
  await (await newBuyer()).call("crash");
  await until("the crash is seen", async () => (await tollbar.server("shop"))?.state !== "running");

  for (const page of pages) await expectClosed(page, key, 503, /not running/);
});

test.for([
  { fate: "removed", commands: [["server", "remove", "only"]], status: 410 },
  { fate: "stopped", commands: [["server", "stop", "only"]], status: 503 },
  { fate: "in the other mode", commands: [["server", "mode", "only", "live"]], status: 410 },
  { fate: "all free", commands: [["price", "set", "only", "--all", "free"]], status: 410 },
  { fate: "all hidden", commands: [["price", "set", "only", "--all", "hidden"]], status: 410 },
  {
    fate: "removed, and its name taken by another",
    commands: [
      ["server", "remove", "only"],
      ["server", "add", "only", "--sample", "docs"],
      ["price", "set", "only", "--all", "0.01"],
    ],
    status: 410,
  },
])("a key whose only server is $fate buys no credit, though another server sells", async ({ commands, status }) => {
  const { tollbar, account, key } = await shopWithPages();
  await addShop(tollbar, "only");
  const limited = bearer((await tollbar.createKey("limited", "--server", "only")).key);
  await expectOpen(account, limited);
  for (const command of commands) await tollbar.run(...command);

  await expectClosed(account, limited, status, /could not be spent/);
  await expectOpen(account, key);
});

test("a key that was not issued for a private server buys no credit when only that one is left", async () => {
  const { tollbar, link, account, key } = await shopWithPages();
  const admitted = bearer((await tollbar.createKey("partner", "--server", "shop")).key);
  await tollbar.run("server", "set", "shop", "--private", "yes");

  for (const page of [account, link]) await expectClosed(page, key, 410, /no longer for sale/);
  await expectOpen(account, admitted);
});

test("the public address sells no credit to a key whose server is not published", async () => {
  const { tollbar } = await openShop();
  await addShop(tollbar, "only");
  await Provider.connect(tollbar);
  const { url, headers } = await throughTunnel(tollbar, "shop");
  const limited = { ...headers, ...bearer((await tollbar.createKey("limited", "--server", "only")).key) };
  const account = new URL("/account", url).href;
  const buy = async () => (await submit(account, { rail: "custom", amount: "25" }, limited)).status;
  expect(await buy()).toBe(410);

  await publishServer(tollbar, "only");
  expect(await buy()).toBe(303);
});

test.for([
  { who: "is blocked", words: ["block", "buyer"], reason: /blocked/ },
  { who: "has free access", words: ["set", "buyer", "--discount", "100"], reason: /for free/ },
  { who: "has a cap below any price", words: ["set", "buyer", "--daily-cap", "0.005"], reason: /cap is below/ },
])("a buyer who $who is sold no credit, and is told why", async ({ words, reason }) => {
  const { tollbar, link, account, key } = await shopWithPages();
  await tollbar.run("buyer", ...words);

  for (const page of [account, link]) await expectClosed(page, key, 410, reason);
});

test("no credit is sold for a tool that is paused because its plan no longer fits", async () => {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  const { name, fixture, stranger, setPrice, item } = await addSearchShop(tollbar);
  await setPrice("0.001", "--per", "rows", "--ceiling", "1");
  const { key = "", payment_url } = (await stranger.call("search")).offer;
  fixture.list(schemaOf({}));
  await tollbar.run("server", "stop", name);
  await tollbar.run("server", "start", name);
  await until("the change is seen", async () => (await item())?.schema_changed);

  for (const page of [payment_url, `${tollbar.origin}/account`])
    await expectClosed(page, bearer(key), 503, /is paused/);
  expect((await submit(`${tollbar.origin}/s/${name}`, PURCHASE)).status).toBe(400);
});

test("no page sells credit while the ledger cannot be written", async () => {
  const tollbar = Tollbar.forTest();
  const disk = new Disk(tollbar);
  const { pages, key, newBuyer } = await shopWithPages(tollbar);
  const buyer = await newBuyer();
  await disk.fill();
  await buyer.call("echo");
  for (const page of pages) await expectClosed(page, key, 503, /ledger cannot record/);

  await disk.free();
  for (const page of pages) await expectOpen(page, key);
});

test("a payment that was made before its server stopped is credited", async () => {
  const { tollbar, link, issued } = await shopWithPages();
  const provider = await Provider.connect(tollbar);
  const payment = await provider.collect(link, "5");
  await tollbar.run("server", "stop", "shop");

  expect(await provider.report(payment)).toBe(200);
  expect(await tollbar.balance(issued.buyer)).toBe(5_000_000);
});
