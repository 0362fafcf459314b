import { expect, test } from "vitest";
import type { FeedCursor, FeedFilter, FeedRow } from "../../ui/src/api/generated";
import { openShop } from "../support/shop";
import { times } from "../support/times";
import type { Tollbar } from "../support/tollbar";
import { ask } from "./books";

/** How many paid calls the feed keeps in memory. */
const IN_MEMORY = 1000;
const EVERYTHING: FeedFilter = { server: null, outcome: null, search: "", fold: true };

/** Makes `count` calls, ten at a time, so that some end together. */
async function burst(count: number, call: () => Promise<unknown>): Promise<void> {
  await times(10, async () => {
    for (let made = 0; made < count / 10; made++) await call();
  });
}

function newest(tollbar: Tollbar, filter: FeedFilter) {
  return ask(tollbar, "feed", { mode: "test", filter, window_seconds: 120, after_seq: 0, limit: 20 });
}

async function olderThan(tollbar: Tollbar, filter: FeedFilter, before: FeedCursor | null): Promise<FeedRow[]> {
  if (!before) return [];
  const { rows, next } = await ask(tollbar, "feed_older", { mode: "test", filter, before, limit: 300 });
  return [...rows, ...(await olderThan(tollbar, filter, next))];
}

async function list(tollbar: Tollbar, narrowing: Partial<FeedFilter>): Promise<FeedRow[]> {
  const filter = { ...EVERYTHING, ...narrowing };
  const { rows, next } = await newest(tollbar, filter);
  return [...rows, ...(await olderThan(tollbar, filter, next))];
}

const callIds = (rows: FeedRow[]) => rows.map((row) => row.call_id ?? 0).toSorted((one, other) => one - other);
const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);

test("the feed's pages hold each paid call once, even if memory lets the listed ones go meanwhile", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("50");
  await burst(IN_MEMORY + 100, () => buyer.call("echo"));

  const all = await list(tollbar, {});
  expect(callIds(all)).toEqual(upTo(IN_MEMORY + 100));
  expect(all.findIndex((row) => row.on_file)).toBe(IN_MEMORY);
  expect(new Set(all.map((row) => row.id)).size).toBe(all.length);

  const first = await newest(tollbar, EVERYTHING);
  await burst(IN_MEMORY + 100, () => buyer.call("echo"));
  const rest = await olderThan(tollbar, EVERYTHING, first.next);
  expect(callIds([...first.rows, ...rest])).toEqual(upTo(IN_MEMORY + 100));
});

test("one search finds a call in memory or on file, and one on file has its story and its refund", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("50");
  await buyer.call("unique");
  await burst(IN_MEMORY, () => buyer.call("echo"));
  await buyer.call("unique");
  await tollbar.run("call", "refund", "1");

  const refund = { outcome: "refund", call_id: 1 };
  const newer = { outcome: "paid", call_id: IN_MEMORY + 2, refunded_at_ms: null };
  const older = { outcome: "paid", call_id: 1, on_file: true, refunded_at_ms: expect.any(Number) };
  const found = await list(tollbar, { search: "Shop/UNI" });
  expect(found).toMatchObject([refund, newer, older]);
  expect(await list(tollbar, { server: "shop", item: { kind: "tool", name: "unique" } })).toEqual(found);
  expect(await list(tollbar, { search: "0".repeat(20).concat("1") })).toMatchObject([refund, older]);
  expect(await list(tollbar, { search: "unique", outcome: "failed" })).toEqual([]);
  expect(await list(tollbar, { server: "another" })).toEqual([]);

  const story = await ask(tollbar, "feed_call", { mode: "test", id: found[2]?.id ?? 0, call_id: 1 });
  expect(story.row).toEqual(found[2]);
  expect(story.steps.map((step) => step.kind)).toEqual(["ran", "charged", "refunded"]);
  expect(story.price_reason).toContain("$0.01");
  const ofRefund = await ask(tollbar, "feed_call", { mode: "test", id: found[0]?.id ?? 0, call_id: 1 });
  expect(ofRefund.steps).toEqual(story.steps);
});

test("a refund is listed once, from memory or from the file, and is counted as no call", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("50");
  await buyer.call("echo");
  await buyer.call("echo");
  await tollbar.run("call", "refund", "1");
  const { rows, counts, skipped } = await newest(tollbar, EVERYTHING);
  expect({ paid: counts.paid, skipped }).toEqual({ paid: 2, skipped: 0 });
  const story = await ask(tollbar, "feed_call", { mode: "test", id: rows[0]?.id ?? 0, call_id: 1 });
  expect(story).toMatchObject({ row: rows[2], arguments: expect.anything() });

  await burst(IN_MEMORY, () => buyer.call("echo"));
  await tollbar.run("call", "refund", "2");
  await tollbar.restart();
  const inMemory = { outcome: "refund", call_id: 2 };
  const onFile = { outcome: "refund", call_id: 1, on_file: true };
  const all = await list(tollbar, {});
  expect(callIds(all.filter((row) => row.outcome === "paid"))).toEqual(upTo(IN_MEMORY + 2));
  expect(new Set(all.map((row) => row.id)).size).toBe(IN_MEMORY + 4);
  expect([all[0], ...all.slice(-4)]).toMatchObject([inMemory, { call_id: 3 }, onFile, { call_id: 2 }, { call_id: 1 }]);
  expect(await list(tollbar, { outcome: "refund" })).toMatchObject([inMemory, onFile]);
  expect(await list(tollbar, { outcome: "paid" })).toHaveLength(IN_MEMORY + 2);
  expect(await list(tollbar, { search: "0".repeat(20).concat("1") })).toMatchObject([onFile, { outcome: "paid" }]);
});
