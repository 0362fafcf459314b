import { expect, test } from "vitest";
import { openShop } from "../support/shop";
import { times } from "../support/times";
import { until } from "../support/until";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

const CALLS = `${labelled("Calls")} tbody tr`;
const TILES = labelled("Filter by outcome");

test("the feed filters, searches and pauses, and shows a buyer's markup as text", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const app = await openWindow(tollbar);
  await app.click("Feed");
  await app.sees("main", "No test calls");
  await app.photograph("feed-empty");

  await stranger.call("echo");
  await buyer.call("echo", { text: "<b>bold</b>" });
  await app.seesOnly(CALLS, ["Paid shop/echo buyer", "402 shop/echo No key"]);
  await app.click("402", TILES);
  await app.seesOnly(CALLS, ["402 shop/echo"]);
  await app.fill("Search name", "buyer");
  await app.sees("main", "No calls match");
  await app.click("Clear the filters");
  await app.seesOnly(CALLS, ["Paid", "402"]);

  await app.click("shop/echo", CALLS);
  await app.sees(labelled("Arguments"), '"text": "<b>bold</b>"');

  await app.click("Pause");
  await app.sees("main header", "Paused");
  // The tiles count in whole seconds.
  const pausedIn = Math.floor(Date.now() / 1000);
  await until("the next second", () => Math.floor(Date.now() / 1000) > pausedIn);
  await buyer.call("echo");
  await app.sees(labelled("Earned today"), "2 paid calls");
  expect(await app.texts(CALLS)).toHaveLength(2);
  await app.click("Paid", TILES);
  await app.seesOnly(CALLS, ["Paid"]);
  await app.sees(TILES, "All 2 Paid 1");
  await app.click("All", TILES);
  await app.seesOnly(CALLS, ["Paid", "402"]);
  await app.click("Resume");
  await app.seesOnly(CALLS, ["Paid", "Paid", "402"]);
});

test("after a burst of calls the window's counts are exact", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("5");
  const app = await openWindow(tollbar);
  await app.click("Feed");

  await times(5, async () => {
    for (let call = 0; call < 50; call++) await buyer.call("echo");
  });

  await app.sees(TILES, "All 250 Paid 250");
  await app.sees(labelled("Earned today"), "250 paid calls");
  await app.click("Show older calls");
  await app.seesOnly(CALLS, Array(100).fill("Paid shop/echo"));
});
