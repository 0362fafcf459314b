import { expect, test } from "vitest";
import { onLedgers } from "../support/data-folder";
import { Provider, refundOf } from "../support/provider";
import { addShop, openShop, PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { type AppWindow, labelled } from "./app-window";
import { openWindow } from "./desktop";

const ROWS = `${labelled("Buyers")} tbody tr`;
const PANE = labelled("Buyer");
const KEYS = `${labelled("Keys")} li`;
const CALLS = `${labelled("Paid calls")} li`;
const DIALOG = "[role=dialog]";

async function openBuyers(tollbar: Tollbar, name?: string): Promise<AppWindow> {
  const app = await openWindow(tollbar);
  await app.click("Buyers", "nav");
  if (name) await app.click(name, ROWS);
  return app;
}

async function confirm(app: AppWindow, action: string): Promise<void> {
  await app.click(action, DIALOG);
  await app.seesOnly(DIALOG, []);
}

test("a key is issued with credit and a discount, shown once, and works only where it was ticked", async () => {
  const { tollbar, stranger } = await openShop({ flags: ["--private"] });
  const open = await addShop(tollbar, "open");
  const app = await openBuyers(tollbar);
  await app.sees("main", "No test buyers yet");
  await app.photograph("buyers-empty");

  await app.click("Issue the first key");
  await app.sees(DIALOG, "A private server has to be ticked");
  await app.fill("Name", "partner");
  await app.fill("Credit", "plenty");
  await app.click("Discount");
  await app.fill("Percent off", "20");
  await app.click("shop", DIALOG);
  await app.click("Issue key");
  await app.sees(`${DIALOG} [role=alert]`, "plenty");
  await app.fill("Credit", "5");
  await app.photograph("buyers-issue");
  await app.press("Enter");

  await app.sees(labelled("How to use it"), `${stranger.url} Authorization: Bearer tb_test_`);
  await app.press("Escape");
  await app.photograph("buyers-new-key");
  const key = await app.takeNewKey();
  expect((await stranger.withKey(key).call("echo")).receipt?.charged_micros).toBe(8000);
  expect((await open.stranger.withKey(key).call("echo")).result).toBeUndefined();
  await app.seesOnly(ROWS, ["partner 20% off $4.992 $0.008 1"]);
  await app.seesOnly(KEYS, ["Issued by you, for shop"]);
  expect((await app.texts("body")).join()).not.toContain(key);

  await app.click("Live");
  await app.sees("main", "No live buyers yet");
  await app.seesOnly(PANE, []);
});

test("a name, credit, a daily cap and free access apply from the next call", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("0.01");
  const app = await openBuyers(tollbar, "buyer");

  await app.click("Rename");
  await app.fill("Name", "<i>nightly</i>");
  await confirm(app, "Save");
  await app.sees(`${PANE} h2`, "<i>nightly</i>");
  await app.seesOnly(`${labelled("Rename")}:focus`, [""]);

  await buyer.call("echo");
  expect((await buyer.call("echo")).status).toBe(402);
  await app.click("Give credit");
  await app.fill("Amount", "2");
  await confirm(app, "Give credit");
  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(1_990_000);
  await app.sees(labelled("Balance"), /\$1\.99 .* Spent today \(UTC\) \$0\.02/);

  await app.click("Edit terms");
  await app.fill("Daily cap", "0.025");
  await app.photograph("buyers-terms");
  await confirm(app, "Save");
  await app.sees(labelled("Terms"), "Full price Daily cap $0.025");
  expect((await buyer.call("echo")).status).toBe(429);

  await app.click("Edit terms");
  await app.click("Free access");
  await app.fill("Daily cap", "");
  await confirm(app, "Save");
  await app.sees(labelled("Terms"), "Free access Daily cap None");
  expect((await buyer.call("echo")).status).toBe(200);
  expect(await tollbar.balance(buyer.issued.buyer)).toBe(1_990_000);

  await app.click("Edit terms");
  await app.click("Full price");
  await confirm(app, "Save");
  expect((await buyer.call("echo")).receipt?.charged_micros).toBe(PRICE);
});

test("blocking, rotating and revoking ask first, and then take effect at once", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const app = await openBuyers(tollbar, "buyer");
  const statusWith = async (key: string) => (await stranger.withKey(key).call("echo")).status;
  const first = buyer.issued.key;

  for (const action of ["Block", "Rotate", "Revoke"]) {
    await app.click(action, PANE);
    await confirm(app, "Cancel");
  }
  expect(await statusWith(first)).toBe(200);

  await app.click("Block", PANE);
  await confirm(app, "Block buyer");
  await app.seesOnly(ROWS, ["buyer Blocked"]);
  expect(await statusWith(first)).toBe(403);
  await app.click("Unblock", PANE);
  await confirm(app, "Unblock buyer");
  expect(await statusWith(first)).toBe(200);

  await app.click("Rotate", PANE);
  await app.photograph("buyers-rotate");
  await app.click("Rotate key");
  const rotated = await app.takeNewKey();
  await app.click("Issue another");
  await app.click("Issue key");
  const another = await app.takeNewKey();
  await app.seesOnly(KEYS, ["Revoked", "Rotate Revoke", "Rotate Revoke"]);
  expect(await Promise.all([first, rotated, another].map(statusWith))).toEqual([401, 200, 200]);

  await app.click("Revoke", PANE);
  await confirm(app, "Revoke key");
  expect(await Promise.all([rotated, another].map(statusWith))).toEqual([401, 200]);
  expect(await buyer.callsCharged()).toBe(5);
});

test("the default limits hold every buyer but one with limits of their own", async () => {
  const { tollbar, newBuyer } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "free");
  const [usual, favoured] = [await newBuyer(), await newBuyer()];
  const app = await openWindow(tollbar);
  const defaults = labelled("Default limits");

  await app.click("Settings", "nav");
  await app.fill("Calls at once", "5");
  await app.press("Enter");
  await app.sees(`${defaults} [role=alert]`, "64");
  await app.fill("Calls at once", "");
  await app.fill("Free calls a minute", "1");
  await app.press("Enter");
  await app.sees(defaults, "Saved");
  expect(await app.valueOf("Calls at once")).toBe("256");
  await app.photograph("default-limits");

  await app.click("Buyers");
  await app.fill("Search", favoured.issued.key_id);
  await app.seesOnly(ROWS, ["buyer"]);
  await app.click("buyer", ROWS);
  await app.sees(labelled("Limits"), "Free calls a minute default 1");
  await app.click("Edit limits");
  await app.fill("Free calls a minute", "2");
  await app.photograph("buyers-limits");
  await confirm(app, "Save");
  await app.sees(labelled("Limits"), "Free calls a minute 2");

  const statuses = [];
  for (const caller of [usual, usual, favoured, favoured, favoured]) statuses.push((await caller.call("echo")).status);
  expect(statuses).toEqual([200, 429, 200, 200, 429]);
});

test("the feed leads to a buyer, whose history gives each price's reason, their payments and their debt", async () => {
  const { tollbar, newProspect } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "0.05", "--when", "len(text) > 5");
  await tollbar.createKey("teammate", "--discount", "free");
  await tollbar.createKey("a partner with a very long name indeed", "--credit", "1250", "--discount", "15");
  const provider = await Provider.connect(tollbar);
  const buyer = await newProspect();
  const payment = await provider.pay(buyer.paymentUrl, "5");
  for (let call = 0; call < 9; call++) await buyer.call("echo", { text: "short" });
  await buyer.call("echo", { text: "rather long" });
  const app = await openWindow(tollbar);

  await app.click("Feed");
  await app.click("shop/echo", labelled("Calls"));
  await app.sees(labelled("Why this price"), /text.*5/);
  await app.photograph("feed-reason");
  await app.click("View buyer");
  await app.seesOnly(CALLS, [/\$0\.05 .*text.*5/, ...Array(7).fill("shop/echo $0.01")]);
  await app.sees(labelled("Credit payments"), "Credited $5.00");
  await app.photograph("buyers");
  await app.click("Older calls");
  await app.seesOnly(CALLS, ["$0.01", "$0.01"]);
  await app.photograph("buyers-history");
  await app.click("Newer calls");
  await app.sees(CALLS, "$0.05");

  await provider.report(refundOf(payment, 5_000_000));
  await app.sees(labelled("Credit payments"), "Refunded $5.00");
  await app.choose("Sort", "Highest balance");
  await app.seesOnly(ROWS, ["15% off $1,250.00", "teammate Free access", "In debt −$0.14"]);

  await app.shrinkToSmallest();
  await app.photograph("smallest-buyers");
  expect(await app.cutOff("main :is(header, footer, section, tr, td, li)")).toEqual([]);
  await app.click("Issue a key");
  await app.photograph("smallest-buyers-issue");
});

test("100,000 buyers are scrolled, sorted, searched and walked by keyboard, with few rows drawn", async () => {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  await tollbar.owner.end("SIGTERM");
  await onLedgers(
    tollbar,
    `INSERT INTO buyers (id, public_id, label, created_at_ms)
     SELECT value, printf('b_%016x', value), printf('team-%06d', value), value FROM generate_series(1, 100000)`,
  );
  await tollbar.serve();
  const app = await openBuyers(tollbar);
  await app.sees("main header", "100,000 buyers");
  await app.sees(`${ROWS}:first-child`, "team-100000");

  await app.browser.execute((rows) => document.querySelector(rows)?.closest("div")?.scrollTo(0, 1e9), ROWS);
  await app.sees(`${ROWS}:last-child`, "team-000001");
  expect((await app.texts(ROWS)).length).toBeLessThan(60);
  await app.photograph("buyers-many");

  await app.choose("Sort", "By name");
  await app.sees(`${ROWS}:first-child`, "team-000001");
  await app.click("team-000001", ROWS);
  for (let row = 0; row < 40; row++) await app.press("ArrowDown");
  await app.press("ArrowUp");
  await app.press("Enter");
  await app.sees(`${PANE} h2`, "team-000040");
  await app.press("Tab");
  await app.seesOnly(`${PANE} :focus`, [""]);

  await app.fill("Search", "team-05432");
  await app.sees("main header", "10 buyers");
  await app.fill("Search", "nobody");
  await app.click("Clear the search");
  await app.sees("main header", "100,000 buyers");
}, 180_000);
