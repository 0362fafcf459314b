import { expect, test } from "vitest";
import { Key } from "webdriverio";
import { payWithPlayMoney } from "../support/checkout";
import { Program } from "../support/program";
import { openShop } from "../support/shop";
import { type AppWindow, labelled } from "./app-window";
import { expectAccessible } from "./axe";
import { burst, CALLS, openFeed, PANE, STATE, TILES } from "./feed-screen";

async function clipboardOf(app: AppWindow): Promise<string> {
  await app.fill("Search name", "");
  await app.browser.keys([Key.Ctrl, "v"]);
  await expect.poll(() => app.valueOf("Search name")).not.toBe("");
  return app.valueOf("Search name");
}

test("the pane tells a sale from its 402 to its charge, and why calls were refused", async () => {
  const { tollbar, stranger, newBuyer, newProspect } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "0.05", "--when", "text = dear");
  await tollbar.run("price", "set", "shop", "search", "free");
  const regular = await newBuyer("5");
  await burst(12, () => regular.call("unique"));
  await burst(3, () => stranger.call("search"));
  await burst(7, () => stranger.call("large"));
  await regular.call("fail");
  const buyer = await newProspect();
  const app = await openFeed(tollbar);
  await app.click("shop/echo", CALLS);
  await app.sees(labelled("Why it was refused"), "It costs $0.05, and the caller had no credit.");

  await payWithPlayMoney(buyer.paymentUrl);
  await app.sees(labelled("How this call went"), "Webhook verified");
  await buyer.call("echo", { text: "dear" });
  await app.sees(`${CALLS}:first-child`, "Paid shop/echo");
  await app.click("Newer call");
  await app.sees(labelled("How this sale went"), /402.*Link.*Webhook.*retried.*Ran.*Charged \$0\.05.*From 402 to paid/);
  await app.sees(labelled("Why this price"), "dear");
  await app.sees(labelled("Arguments"), '"text": "dear"');
  await app.sees(labelled("Result"), '"text": "dear"');
  await app.photograph("feed-full");

  await app.click("Older call");
  await app.click("Older call");
  await app.sees(labelled("Why it failed"), /error|wrong/);
  await app.shrinkToSmallest();
  await app.click("Pause");
  await regular.call("unique");
  await app.sees("main", "1 new call");
  await app.photograph("feed-smallest");
  expect(await app.cutOff("main :is(header, footer, section, tr, fieldset)")).toEqual([]);

  await app.click("View buyer");
  await app.sees(labelled("Buyer"), "buyer");
  await app.click("Feed", "nav");
  await app.click("shop/unique", CALLS);
  await app.click("Edit price");
  await app.sees("main aside", /unique.*Test as a buyer/);
});

test("a buyer's text stays text, and the copied curl makes the same call without their key", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const text = `<b>it's</b> "$HOME" \\ é\n`;
  await buyer.call("<b>markup</b>", { text });
  const app = await openFeed(tollbar);
  await app.click("shop/<b>markup</b>", CALLS);
  await app.sees(labelled("Arguments"), "<b>it's</b>");
  await app.seesOnly("main b", []);

  await app.click("Copy as curl");
  await app.sees(PANE, "Copied");
  const curl = await clipboardOf(app);
  expect(curl).toMatch(/^curl '?http:\/\/127\.0\.0\.1:/);
  expect(curl).not.toContain(buyer.issued.key);
  const run = () => new Program("sh", ["-c", curl], { env: tollbar.env }).output();
  expect(await run()).toContain("payment_url");
  await tollbar.run("price", "set", "shop", "--all", "free");
  expect(await run()).toContain("marked up");
  expect(fixture.runs().map((run) => run.arguments)).toEqual([{ text }, { text }]);
});

test("a call is run again by the test buyer, unless its arguments were too long to hold", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  await buyer.call("unique", { text: "x".repeat(5000) });
  await buyer.call("echo", { text: "once more" });
  const app = await openFeed(tollbar);
  await app.click("shop/echo", CALLS);
  await app.click("Run again");
  await app.sees(`section${labelled("Run again as the test buyer")}`, /402.*Charged \$0\.01.*once more/);
  await app.sees(TILES, "Paid 3");
  await app.photograph("feed-run-again");
  expect(fixture.runs().at(-1)).toMatchObject({ name: "echo", arguments: { text: "once more" } });
  expect(await buyer.callsCharged()).toBe(2);

  await app.click("Older call");
  await app.sees(labelled("Arguments"), "Only the start of 5,011 bytes");
  expect((await app.texts(PANE)).join()).not.toMatch(/curl|Run again/);
});

test("new calls do not push the open one out of the list", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("5");
  await buyer.call("unique");
  const app = await openFeed(tollbar);
  await app.click("shop/unique", CALLS);
  await burst(80, () => buyer.call("echo"));
  await app.sees(TILES, "All 81");
  await app.sees(STATE, "Holding still");
  await app.sees("main", /\d+ new calls/);

  await app.click("Close", PANE);
  await app.sees(STATE, "Streaming");
});

test("running a live call again asks first, and earns nothing", async () => {
  const { tollbar, fixture, stranger } = await openShop();
  await tollbar.run("server", "mode", "shop", "live");
  await stranger.call("echo", { text: "for real" });
  const app = await openFeed(tollbar);
  await app.click("Live");
  await app.click("shop/echo", CALLS);
  await app.click("Run again", PANE);
  await app.sees("[role=dialog]", "The server is live");
  await app.press("Escape");
  await app.seesOnly("[role=dialog]", []);
  expect(fixture.runs()).toEqual([]);

  await app.click("Run again", PANE);
  await app.click("Run again", "[role=dialog]");
  await app.sees(PANE, /Credit given.*Charged \$0\.01/);
  expect(await tollbar.earnings("--live")).toMatchObject({ paid_calls: 1, earned_micros: 0 });
  await app.click("All tools");
  await app.sees("[role=listbox]", "shop/echo");
  await expectAccessible(app, "the feed with its pane and a menu");
});
