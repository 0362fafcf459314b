import { expect, test } from "vitest";
import type { PlanEffect } from "../../ui/src/api/generated";
import { filesHolding } from "../support/data-folder";
import { DAY, serveAtNoon, sharedGateway } from "../support/gateway";
import { addSearchShop, CENT } from "../support/search-shop";

const gateway = sharedGateway();
const QUERY = "a question that nobody may keep";

/** Has sold three calls at a cent, and one by its rule at five. */
async function shopWithSales(tollbar = gateway()) {
  const shop = await addSearchShop(tollbar);
  await shop.setPrice("0.01");
  await shop.addRule("0.05", "limit > 100");
  const buyer = await shop.newBuyer();
  for (const limit of [5, 5, 50, 500]) await buyer.call("search", { limit, query: QUERY });
  const dryRun = (...words: string[]) =>
    tollbar.json<PlanEffect>("price", "set", shop.name, "search", ...words, "--dry-run");
  return { ...shop, buyer, dryRun };
}

test("a new amount is tried on the week's calls, says that it assumes the same demand, and saves nothing", async () => {
  const { tollbar, name, dryRun, plan } = await shopWithSales();
  const before = await plan();
  const { replay, margins } = await dryRun("0.02", "--cost", "0.01");

  expect(replay).toMatchObject({
    source: "week",
    calls: 4,
    charged_micros: 8 * CENT,
    would_charge_micros: 11 * CENT,
    cost_micros: 4 * CENT,
    profit_micros: 7 * CENT,
  });
  expect(replay.lines.map(({ calls }) => calls)).toEqual([1, 3, 0]);
  expect(margins.map(({ percent }) => percent)).toEqual([50, 80]);
  expect(await tollbar.run("price", "set", name, "search", "0.02", "--dry-run")).toMatch(/same demand/);
  expect(await plan()).toEqual(before);
});

test("a new condition is tried on the calls that the feed holds", async () => {
  const { dryRun } = await shopWithSales();
  const { replay } = await dryRun("free", "--when", "limit <= 10");

  expect(replay).toMatchObject({ source: "feed", calls: 4, left_out: 0, would_charge_micros: 6 * CENT });
  expect(replay.lines.map(({ calls }) => calls)).toEqual([2, 1, 1, 0]);
  expect(replay.caveat).toMatch(/same demand/);
});

test("a new allowance is tried on the feed, buyer by buyer", async () => {
  const { dryRun, newBuyer } = await shopWithSales();
  await (await newBuyer()).call("search", { limit: 5 });
  const { replay } = await dryRun("0.01", "--free-per-day", "2", "--cost", "0.001");

  expect(replay).toMatchObject({ source: "feed", calls: 5, would_charge_micros: 6 * CENT, free_cost_micros: 3000 });
});

test("a first price is tried on the calls that were free, and not on those that failed", async () => {
  const { tollbar, name, setPrice, stranger } = await addSearchShop(gateway());
  await setPrice("free");
  for (const fail of [false, false, true]) await stranger.call("search", { fail });
  const { replay } = await tollbar.json<PlanEffect>("price", "set", name, "search", "0.03", "--dry-run");

  expect(replay).toMatchObject({ source: "week", calls: 2, charged_micros: 0, would_charge_micros: 6 * CENT });
});

test("no arguments are kept: after a restart the week can be tried, and a new condition cannot", async () => {
  const { tollbar, dryRun } = await shopWithSales((await serveAtNoon()).tollbar);
  await tollbar.restart();

  expect((await dryRun("0.10", "--when", "limit > 100")).replay).toMatchObject({
    source: "week",
    would_charge_micros: 13 * CENT,
  });
  expect((await dryRun("free", "--when", "limit <= 10")).replay).toMatchObject({ calls: 0, left_out: 4 });
  expect(filesHolding(tollbar, QUERY)).toEqual([]);
});

test("calls older than seven days are not tried", async () => {
  const { tollbar, clock } = await serveAtNoon();
  const { dryRun, buyer } = await shopWithSales(tollbar);
  clock.advance(5 * DAY);
  await buyer.call("search", { limit: 5 });
  expect((await dryRun("0.02")).replay.calls).toBe(5);

  clock.advance(3 * DAY);
  const { calls, days } = (await dryRun("0.02")).replay;
  expect(calls).toBe(1);
  expect(days.map(({ series_micros }) => series_micros[1])).toEqual([0, 0, 0, 2 * CENT, 0, 0, 0]);
});
