import { expect, test } from "vitest";
import { Key } from "webdriverio";
import { addShop, openShop } from "../support/shop";
import { until } from "../support/until";
import { labelled } from "./app-window";
import { burst, CALLS, LEFT_OUT, openFeed, PANE, pick, STATE, scrollTo, TILES } from "./feed-screen";

test("the feed filters by outcome, server, tool and buyer, and searches", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  const other = await addShop(tollbar, "other");
  const buyer = await newBuyer();
  const partner = stranger.withKey((await tollbar.createKey("partner", "--credit", "1")).key);
  const app = await openFeed(tollbar);
  await app.sees("main", "No test calls");
  await app.photograph("feed-empty");

  await stranger.call("echo");
  await buyer.call("echo");
  await partner.call("unique");
  await buyer.at(other.stranger.url).call("echo");
  const all = ["Paid other/echo buyer", "Paid shop/unique partner", "Paid shop/echo buyer", "402 shop/echo No key"];
  await app.seesOnly(CALLS, all);

  await app.click("402", TILES);
  await app.seesOnly(CALLS, ["402 shop/echo"]);
  await app.fill("Search name", "buyer");
  await app.sees("main", "No calls match");
  await app.click("Clear the filters");
  await app.seesOnly(CALLS, all);

  await pick(app, "server", "other");
  await app.seesOnly(CALLS, ["other/echo"]);
  await app.sees(TILES, "All 1 Paid 1");
  await app.click("Reset");
  await pick(app, "tool", "shop/echo");
  await app.seesOnly(CALLS, ["Paid shop/echo", "402 shop/echo"]);
  await app.click("All buyers");
  await app.sees("[role=listbox]", "partner");
  await app.photograph("feed-filter");
  await app.press("Escape");
  await app.click("Reset");
  await pick(app, "buyer", "partner");
  await app.seesOnly(CALLS, ["shop/unique partner"]);
  await app.click("Reset");
  await app.fill("Search name", "UNIQ");
  await app.seesOnly(CALLS, ["shop/unique"]);
});

test("a filter on a server that is removed still lists its calls", async () => {
  const { tollbar, stranger } = await openShop();
  await stranger.call("echo");
  const app = await openFeed(tollbar);
  await pick(app, "server", "shop");
  await tollbar.run("server", "remove", "shop");
  await app.seesOnly(`${labelled("Servers")} li`, []);
  await app.fill("Search name", "nothing");
  await app.seesOnly(CALLS, []);
  await app.fill("Search name", "echo");
  await app.sees(STATE, "Streaming");
  await app.seesOnly(CALLS, [/402 shop \(removed \w{4}\)\/echo/]);
});

test("a paused feed counts the new calls, and still filters", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  const buyer = await newBuyer();
  await stranger.call("echo");
  await buyer.call("echo");
  const app = await openFeed(tollbar);
  await app.seesOnly(CALLS, ["Paid", "402"]);

  await app.click("Pause");
  await app.sees(STATE, "Paused");
  // The tiles count in whole seconds.
  const pausedIn = Math.floor(Date.now() / 1000);
  await until("the next second", () => Math.floor(Date.now() / 1000) > pausedIn);
  await buyer.call("echo");
  await stranger.call("echo");
  await app.sees("main", "2 new calls");
  await app.seesOnly(CALLS, ["Paid", "402 shop/echo No key"]);
  await app.click("Paid", TILES);
  await app.seesOnly(CALLS, ["Paid"]);
  await app.sees("main", "1 new call");
  await app.sees(TILES, "All 2 Paid 1");
  await app.click("All", TILES);
  await app.click("Resume");
  await app.seesOnly(CALLS, ["402 shop/echo ×2", "Paid", "Paid"]);
  await app.sees(TILES, "All 4 Paid 2 Free 0 402 2");
});

test("the list holds still under the pointer and while it is scrolled", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("5");
  await burst(100, () => buyer.call("echo"));
  const app = await openFeed(tollbar);
  await app.sees(LEFT_OUT, /\d+ older calls not shown/);

  await app.browser.$(CALLS).moveTo();
  await app.sees(STATE, "Holding still");
  await buyer.call("unique");
  await app.sees("main", "1 new call");
  await app.sees(`${CALLS}:first-child`, "shop/echo");
  await app.browser.$("h1").moveTo();
  await app.sees(`${CALLS}:first-child`, "shop/unique");

  await scrollTo(app, 150);
  await app.sees(STATE, "Holding still");
  await app.seesOnly(LEFT_OUT, []);
  const top = async () => (await app.texts(CALLS)).slice(0, 15);
  const before = await top();
  await burst(60, () => buyer.call("search"));
  await app.sees("main", "60 new calls");
  expect(await top()).toEqual(before);
  await app.click("60 new calls");
  await app.sees(`${CALLS}:first-child`, "shop/search");
  await app.sees(STATE, "Streaming");
});

test("after a flood the skipped calls are counted exactly, and the paid ones are found on file", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  const buyer = await newBuyer("50");
  const app = await openFeed(tollbar);
  await buyer.call("unique");
  await burst(1600, () => buyer.call("echo"));
  await burst(1200, () => stranger.call("echo"));

  await app.sees(TILES, "All 2,801 Paid 1,601 Free 0 402 1,200");
  await app.sees(`${CALLS}:first-child`, "402 shop/echo ×1,200");
  await app.click("Show older calls");
  await app.sees(LEFT_OUT, "601 calls skipped");
  await until("the first call is in view", async () => {
    await scrollTo(app, 1e6);
    return (await app.texts(CALLS)).at(-1)?.includes("shop/unique");
  });
  // The head, the folded 402s, the line before those on file, and every sale once.
  expect(await app.browser.$(labelled("Calls")).getAttribute("aria-rowcount")).toBe(`${3 + 1601}`);
  expect((await app.texts(CALLS)).length).toBeLessThan(40);

  await pick(app, "tool", "shop/unique");
  await app.seesOnly(CALLS, ["on file", "Paid shop/unique buyer"]);
  await app.click("shop/unique", CALLS);
  await app.sees(PANE, /Charged \$0\.01.*Why this price.*Not held.*Call 1 /);
  await app.photograph("feed-on-file");
  await app.click("Refund this call");
  await app.click("Refund $0.01", "[role=dialog]");
  await app.sees(`${PANE} header`, "Refunded");

  await app.click("Reset");
  await app.sees(`${CALLS}:first-child`, /Refund shop\/unique buyer Gifted credit .\$0\.01/);
  await app.click("shop/unique", `${CALLS}:first-child`);
  await app.sees(PANE, /Charged \$0\.01.*Refunded \$0\.01/);
  await app.photograph("feed-refund");
  // A short id would also match part of the buyer's.
  await app.fill("Search name", "00000000000500");
  await app.seesOnly(CALLS, ["on file", "Paid shop/echo"]);
  await app.click("shop/echo", CALLS);
  await app.sees(`${PANE} footer`, "Call 500");
});

test("the keyboard walks the whole list, opens a call and closes it", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("5");
  for (let call = 0; call < 80; call++) await buyer.call("echo");
  const app = await openFeed(tollbar);
  await app.click("All buyers");
  await app.press("Escape");
  await app.sees(":focus", /^All buyers$/);

  await app.press("Tab");
  await app.press("ArrowDown");
  await app.press("Enter");
  await app.sees(`${PANE} footer`, "Call 79");
  await app.sees(STATE, "Holding still");
  await app.browser.keys(Key.End);
  await app.seesOnly(LEFT_OUT, []);
  await app.browser.keys(Key.End);
  await app.sees(`${PANE} footer`, "Call 1 ");
  await app.press("ArrowUp");
  await app.sees(`${PANE} footer`, "Call 2 ");
  await app.browser.keys(Key.Home);
  await app.sees(`${PANE} footer`, "Call 80");

  await app.sees(LEFT_OUT, "Show older calls");
  await app.press("Tab");
  await app.press("Tab");
  await app.sees(`${PANE}:focus-within`, "Call 80");
  await app.press("Escape");
  await app.seesOnly(PANE, []);
  await app.seesOnly(`${CALLS}:first-child :focus`, ["shop/echo"]);
});

test("another screen opens the feed with a filter, which the sidebar's link clears", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  await stranger.call("echo");
  await (await newBuyer()).call("echo");
  const app = await openFeed(tollbar);
  await app.click("Earnings", "nav");
  await app.click("402 sent", labelled("From 402 to paid"));
  await app.seesOnly(CALLS, ["402 shop/echo"]);
  await app.click("Feed", "nav");
  await app.seesOnly(CALLS, ["Paid", "402"]);
});
