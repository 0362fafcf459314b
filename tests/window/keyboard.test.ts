import { expect, test } from "vitest";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { tollbarListing } from "./catalog";
import { openWindow } from "./desktop";

const ROWS = `${labelled("Tools")} tbody tr`;

test("shortcuts open every screen and the help sheet, and leave typing and dialogs alone", async () => {
  const { tollbar } = await openShop();
  const app = await openWindow(tollbar);

  await app.press("Tab");
  await app.press("Enter");
  await app.focusIsOn("main");
  const titles = {
    2: "Feed",
    3: "Earnings",
    4: "Buyers",
    5: "Payments",
    6: "Publish",
    ",": "Settings",
    n: "Add a server",
  };
  for (const [key, title] of Object.entries(titles)) {
    await app.shortcut(key);
    await app.seesOnly("h1", [title]);
  }
  await app.shortcut("1");
  await app.sees(ROWS, "echo");
  await app.type("/");
  await app.focusIsOn(labelled("Filter tools"));
  await app.type("a/?");
  expect(await app.valueOf("Filter tools")).toBe("a/?");

  await app.click("Feed");
  await app.type("?");
  await app.sees("[role=dialog]", "Keyboard shortcuts");
  await app.photograph("shortcuts");
  await app.shortcut("3");
  await app.press("Escape");
  await app.focusIsOn("nav [aria-current=page]");
  await app.seesOnly("h1", ["Feed"]);
  await app.shortcut("l");
  await app.seesOnly(labelled("Test mode"), []);
});

test("the palette changes a price, stops and starts a server, and asks before it removes one", async () => {
  const { tollbar, stranger } = await openShop();
  const app = await openWindow(tollbar);
  await app.click("Commands");
  await app.sees("[role=dialog]", "Stop shop");
  await app.photograph("palette");
  await app.type("zzz");
  await app.sees("[role=dialog]", "Nothing matches");
  await app.shortcut("k");
  await app.focusIsOn("nav button");

  await app.command("Earnings");
  await app.command("price echo", "echo shop tool · $0.01");
  await app.focusIsOn(labelled("Price of echo"));
  await app.type("0.25");
  await app.press("Enter");
  await app.sees(ROWS, "$0.25");
  expect((await stranger.call("echo")).offer.price_micros).toBe(250_000);

  await app.command("Stop shop");
  expect(await tollbar.server("shop")).toMatchObject({ state: "stopped" });
  await app.command("Start shop");
  expect(await tollbar.server("shop")).toMatchObject({ state: "running" });
  await app.command("Logs of shop");
  await app.seesOnly("[role=tab][aria-selected=true]", ["Logs"]);

  await app.command("Issue a test key");
  await app.type("ada");
  await app.press("Enter");
  const key = await app.takeNewKey();
  expect((await stranger.withKey(key).call("echo")).offer.price_micros).toBe(250_000);

  await app.command("Remove shop");
  await app.sees("[role=dialog]", "Remove shop?");
  expect(await tollbar.server("shop")).toBeDefined();
  await app.press("Tab");
  await app.press("Enter");
  await app.seesOnly(labelled("Servers"), []);
  await app.seesOnly("[role=dialog]", []);
});

test("of 500 tools only those near the view are drawn, and the keyboard reaches any", async () => {
  const tools = Array.from({ length: 500 }, (_, at) => ({ name: `tool_${100 + at}`, description: "Finds things." }));
  const app = await openWindow(await tollbarListing(tools));
  await app.sees(ROWS, "tool_100");
  expect((await app.texts(ROWS)).length).toBeLessThan(40);

  await app.click("tool_100", ROWS);
  for (let step = 0; step < 30; step++) await app.press("ArrowDown");
  await app.seesOnly(`${ROWS}[aria-current=true]`, ["tool_130"]);

  await app.command("tool_480");
  await app.focusIsOn(labelled("Price of tool_480"));
  await app.sees(ROWS, "tool_479");
  await app.type("0.5");
  await app.photograph("many-tools");
  await app.browser.execute((table) => document.querySelector(table)?.parentElement?.scrollTo(0, 0), labelled("Tools"));
  await app.sees(ROWS, "tool_100");
  await app.press("Enter");
  await app.sees(ROWS, /tool_480.*\$0\.50/);
});
