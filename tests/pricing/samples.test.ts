import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { sharedGateway } from "../support/gateway";
import { CENT, pricingOf } from "../support/search-shop";

const gateway = sharedGateway();

async function freeSample(sample: string, name = sample): Promise<Caller> {
  await gateway().run("server", "add", name, "--sample", sample);
  await gateway().run("price", "set", name, "--all", "free");
  return pricingOf(gateway(), name).stranger;
}

async function answerOf(caller: Caller, tool: string, args: object = {}): Promise<string> {
  const { said = "", result, text } = await caller.call(tool, args);
  expect(result && !result.isError, text).toBe(true);
  return said;
}

async function fails(caller: Caller, tool: string, args: object): Promise<boolean> {
  const { result, error } = await caller.call(tool, args);
  return result?.isError === true || error?.code === -32602;
}

describe("the warehouse sample", () => {
  let analyst: Caller;
  beforeAll(async () => {
    analyst = await freeSample("warehouse");
  });
  const select = (sql: string, more = {}) => answerOf(analyst, "query", { sql, ...more });
  const contents = () =>
    select(
      "SELECT count(*), (SELECT count(*) FROM customers), (SELECT group_concat(name) FROM sqlite_schema) FROM orders",
    );

  test("lists its tables and answers a query, with no more rows than were asked for", async () => {
    const tables = await answerOf(analyst, "list_tables");
    for (const table of ["customers", "products", "orders"]) expect(tables).toContain(table);

    const marked = "select char(35, 35) as mark from orders;";
    expect((await select(marked, { max_rows: 3 })).match(/##/g)).toHaveLength(3);
    expect((await select(marked)).match(/##/g)).toHaveLength(100);
  });

  test.for([
    "INSERT INTO customers SELECT * FROM customers WHERE 0",
    "UPDATE orders SET rowid = rowid",
    "DELETE FROM orders",
    "WITH gone AS (SELECT 1) DELETE FROM orders RETURNING *",
    "/* SELECT */ DROP TABLE orders",
    "CREATE TEMP TABLE notes (note)",
    "ATTACH DATABASE 'FILE' AS other",
    "VACUUM INTO 'FILE'",
    "PRAGMA query_only = OFF",
    "PRAGMA database_list",
    "BEGIN",
    "SELECT 1; DELETE FROM orders",
    "SELECT 1; SELECT 2",
  ])("refuses %s", async (statement) => {
    const [folder, before] = [gateway().folder("copies"), await contents()];
    const sql = statement.replace("FILE", join(folder, "copy.db"));

    expect(await fails(analyst, "query", { sql })).toBe(true);
    expect([await contents(), readdirSync(folder)]).toEqual([before, []]);
  });

  test("ends a runaway query at no charge, and answers the next", async () => {
    await freeSample("warehouse", "sold");
    const { setPrice, newBuyer } = pricingOf(gateway(), "sold", "query");
    await setPrice("0.01");
    const partner = await newBuyer();
    const sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";

    expect(await fails(partner, "query", { sql })).toBe(true);
    expect((await partner.call("query", { sql: "SELECT 1" })).receipt?.balance_micros).toBe(99 * CENT);
  });
});

describe("the market sample", () => {
  let trader: Caller;
  beforeAll(async () => {
    trader = await freeSample("market");
  });
  const dates = async (args: object) =>
    new Set((await answerOf(trader, "history", { symbol: "ACME", ...args })).match(/\d{4}-\d\d-\d\d/g)).size;

  test("says in its listing and in every answer that its figures are made up", async () => {
    const quotes = await answerOf(trader, "quote", { symbols: ["ACME", "ECHO"] });
    const history = await answerOf(trader, "history", { symbol: "BOLT" });

    expect(quotes).toMatch(/ACME.*ECHO/s);
    for (const text of [quotes, history, ...(await trader.tools()).map(({ description }) => description)]) {
      expect(text).toMatch(/made[- ]up/i);
    }
  });

  test("gives history by the day or the week", async () => {
    expect([await dates({}), await dates({ days: 70, options: { interval: "week" } })]).toEqual([30, 10]);
  });

  test("fails a call for an unknown symbol or an impossible span", async () => {
    expect(await fails(trader, "quote", { symbols: ["ACME", "NOPE"] })).toBe(true);
    expect(await fails(trader, "history", { symbol: "ACME", days: 3651 })).toBe(true);
  });

  test("can be priced for each symbol, and by its nested interval", async () => {
    await freeSample("market", "resold");
    const [quote, history] = [pricingOf(gateway(), "resold", "quote"), pricingOf(gateway(), "resold", "history")];
    await quote.setPrice("0.002", "--per", "symbols", "--ceiling", "0.10");
    await history.setPrice("0.05");
    await history.addRule("0.01", "options.interval = week");

    expect(await quote.priceOf('{"symbols":["ACME","BOLT","CRUX"]}')).toBe(6000);
    await history.expectPrices({
      '{"symbol":"ACME"}': 5 * CENT,
      '{"symbol":"ACME","options":{"interval":"week"}}': CENT,
    });
  });
});
