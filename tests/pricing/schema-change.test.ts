import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Checkup, Status } from "../../ui/src/api/generated";
import { serveAtNoon, sharedGateway } from "../support/gateway";
import { schemaOf } from "../support/listed-fixture";
import { addSearchShop, CENT } from "../support/search-shop";
import { until } from "../support/until";

const gateway = sharedGateway();
const LIMIT = { type: "integer", default: 5 };
const LIGHT = '{"limit":5}';
const PER_LIMIT = ["0.001", "--per", "limit", "--ceiling", "0.75"];

async function shopThatChanges(properties: object = { limit: LIMIT }, tollbar = gateway()) {
  const shop = await addSearchShop(tollbar, { schema: schemaOf(properties) });
  let version = 1;

  async function upgradeTo(upgraded: object) {
    const description = `Version ${++version}.`;
    shop.fixture.list(schemaOf(upgraded), description);
    await tollbar.run("server", "stop", shop.name);
    await tollbar.run("server", "start", shop.name);
    await until("the new listing is in force", async () => (await shop.item())?.description === description);
  }

  async function warnings() {
    const { catalog_warnings } = await tollbar.json<Status>("status");
    return catalog_warnings.filter(({ server }) => server === shop.name);
  }

  /** A funded buyer's call is refused in plain words, and neither runs nor costs anything. */
  async function expectPaused(args: object) {
    const [buyer, runs] = [await shop.newBuyer(), shop.fixture.runs().length];
    const { status, error } = await buyer.call("search", args);
    expect({ status, message: error?.message }).toEqual({
      status: 503,
      message: expect.stringMatching(/search is paused.*Nothing was charged/),
    });
    expect([shop.fixture.runs().length, await buyer.callsCharged()]).toEqual([runs, 0]);
    expect(await buyer.toolNames()).not.toContain("search");
    expect(await shop.item()).toMatchObject({ schema_changed: true, paused: true });
  }
  return { ...shop, upgradeTo, warnings, expectPaused };
}

async function shopWithRule(tollbar = gateway()) {
  const shop = await shopThatChanges({ limit: LIMIT }, tollbar);
  await shop.setPrice("0.01", "--free-per-day", "100");
  await shop.addRule("0.05", "limit > 100");
  return shop;
}

describe("a plan that still fits", () => {
  test("charges the same per unit when the tool gains an argument", async () => {
    const max_tokens = { type: "integer" };
    const { setPrice, upgradeTo, newBuyer } = await shopThatChanges({ max_tokens });
    await setPrice("0.00002", "--per", "max_tokens", "--ceiling", "0.08");
    await upgradeTo({ max_tokens, temperature: { type: "number" } });

    expect((await (await newBuyer()).call("search", { max_tokens: 20 })).receipt?.charged_micros).toBe(400);
  });

  test("keeps its rules and its allowance, and is flagged until the owner accepts the change", async () => {
    const { tollbar, name, upgradeTo, item, expectPrices, stranger, warnings } = await shopWithRule();
    await upgradeTo({ limit: LIMIT, description: { type: "string" } });

    await expectPrices({ [LIGHT]: 0, '{"limit":101}': 5 * CENT });
    expect((await stranger.tools())[0]?.description).toContain("100 free a day");
    expect(await item()).toMatchObject({ schema_changed: true, paused: false, dearest_micros: null });
    expect(await tollbar.server(name)).toMatchObject({ flagged: 1 });
    expect(await tollbar.run("price", "list", name)).toContain("(schema changed)");
    expect(await warnings()).toMatchObject([{ kind: "changed", item: { name: "search" } }]);

    expect(await tollbar.run("price", "accept", name)).toContain("Accepted search.");
    expect([(await item())?.schema_changed, await warnings()]).toEqual([false, []]);
    expect(await tollbar.run("price", "accept", name)).toContain("Nothing on sale has changed.");
    await expectPrices({ [LIGHT]: 0, '{"limit":101}': 5 * CENT });
  });

  test("follows a changed default, and the owner is told of it", async () => {
    const { tollbar, name, upgradeTo, setPrice, expectPrices } = await shopThatChanges();
    await setPrice(...PER_LIMIT);
    await upgradeTo({ limit: { ...LIMIT, default: 500 } });

    await expectPrices({ [LIGHT]: 5000, "{}": 50 * CENT });
    for (const command of [["status"], ["price", "list", name], ["doctor", name]]) {
      expect((await tollbar.attempt(...command)).stdout, command[0]).toContain("from 5 to 500");
    }
  });

  test.for<[string, object, object, number]>([
    ["a lower maximum", { type: "integer", maximum: 1000 }, { type: "integer", maximum: 10 }, 20],
    ["a higher minimum", { type: "integer" }, { type: "integer", exclusiveMinimum: 50 }, 20],
    ["choices where there were none", { type: "integer" }, { type: "integer", enum: [1, 2] }, 20],
    ["fewer choices", { enum: [10, 20] }, { enum: [10] }, 20],
    ["whole numbers only", { type: "number" }, { type: "integer" }, 19.5],
    ["a null beside the number", { type: "integer" }, { anyOf: [{ type: "integer" }, { type: "null" }] }, 20],
  ])("charges the same for a stated number after %s", async ([, before, after, limit]) => {
    const { upgradeTo, setPrice, priceOf } = await shopThatChanges({ limit: before });
    await setPrice(...PER_LIMIT);
    await upgradeTo({ limit: after });

    expect(await priceOf(JSON.stringify({ limit }))).toBe(2 * CENT);
  });

  test("charges the same for a choice that has gone, and still doubts one that never was", async () => {
    const { upgradeTo, setPrice, addRule, expectPrices } = await shopThatChanges({ format: { enum: ["a", "b", "c"] } });
    await setPrice("0.01");
    await addRule("0.05", "format = a");
    await upgradeTo({ format: { enum: ["a", "c"] } });

    await expectPrices({ '{"format":"a"}': 5 * CENT, '{"format":"b"}': CENT, '{"format":"z"}': 5 * CENT });
  });

  test("charges the same after bounds widen and narrow again, also across a restart", async () => {
    const { tollbar } = await serveAtNoon();
    const upTo = (maximum: number) => ({ limit: { type: "integer", maximum } });
    const { upgradeTo, setPrice, expectPrices } = await shopThatChanges(upTo(10), tollbar);
    await setPrice(...PER_LIMIT);
    await upgradeTo(upTo(100));
    await tollbar.restart();
    await upgradeTo(upTo(10));

    await expectPrices({ '{"limit":20}': 2 * CENT, '{"limit":101}': 75 * CENT });
  });

  test("applies though one of its rules can no longer match", async () => {
    const { upgradeTo, priceOf, item } = await shopWithRule();
    await upgradeTo({ limit: { ...LIMIT, maximum: 50 } });

    expect([await priceOf(LIGHT), (await item())?.paused]).toEqual([0, false]);
  });

  test("is not flagged for new descriptions, titles and examples", async () => {
    const { upgradeTo, priceOf, item } = await shopWithRule();
    await upgradeTo({ limit: { title: "Limit", description: "How many.", examples: [3], ...LIMIT } });

    expect([await priceOf(LIGHT), (await item())?.schema_changed]).toEqual([0, false]);
  });

  test("stays on sale at a flat price, whatever changes", async () => {
    const { upgradeTo, setPrice, priceOf, item } = await shopThatChanges();
    await setPrice("0.02");
    await upgradeTo({});

    expect(await priceOf("{}")).toBe(2 * CENT);
    expect(await item()).toMatchObject({ schema_changed: true, paused: false });
  });
});

describe("a tool whose plan no longer fits", () => {
  test.for<[string, object, object, unknown]>([
    ["is gone", LIMIT, {}, 5],
    ["was a number and is a text", LIMIT, { limit: { type: "string" } }, "5"],
    ["was a text and is a number", { type: "string" }, { limit: LIMIT }, 500],
    ["was a list and is a text", { type: "array" }, { limit: { type: "string" } }, "ACME,BOLT"],
    ["is true or false", LIMIT, { limit: { type: "boolean" } }, true],
  ])("is paused when its unit %s, and sold again after a change back", async ([, before, after, limit]) => {
    const { upgradeTo, setPrice, expectPaused, item, stranger } = await shopThatChanges({ limit: before });
    await setPrice(...PER_LIMIT);
    await upgradeTo(after);
    await expectPaused({ limit });

    await upgradeTo({ limit: before });
    expect(await item()).toMatchObject({ schema_changed: false, paused: false });
    expect(await stranger.toolNames()).toEqual(["search"]);
  });

  test("is paused when a choice that a rule names is gone", async () => {
    const { upgradeTo, setPrice, addRule, expectPaused } = await shopThatChanges({ format: { enum: ["a", "pdf"] } });
    await setPrice("0.01");
    await addRule("0.05", "format = pdf");
    await upgradeTo({ format: { enum: ["a", "PDF"] } });

    await expectPaused({ format: "PDF" });
  });

  test("stays paused until its rules are mended, and the owner is told everywhere", async () => {
    const shop = await shopWithRule((await serveAtNoon()).tollbar);
    const { tollbar, name, addRule, upgradeTo, priceOf, expectPaused, warnings } = shop;
    await addRule("0.02", "limit > 10");
    await upgradeTo({ count: LIMIT });
    await expectPaused({ count: 5 });

    for (const command of [["status"], ["price", "list", name]]) {
      expect(await tollbar.run(...command), command[0]).toMatch(/paused.*no argument "limit"/s);
    }
    const { checks }: Checkup = JSON.parse((await tollbar.attempt("--json", "doctor", name)).stdout);
    expect(checks.find(({ id }) => id === `paused/${name}`)).toMatchObject({ state: "failed" });
    expect(await tollbar.refusal("price", "quote", name, "search")).toContain("is paused");
    expect(await tollbar.refusal("price", "accept", name, "search")).toContain('no argument "limit"');
    expect((await tollbar.attempt("price", "set", name, "search", "0.01")).stderr).toContain("search is paused");

    await tollbar.restart();
    await tollbar.run("price", "remove-rule", name, "search", "1");
    await expectPaused({ count: 5 });
    await tollbar.run("price", "remove-rule", name, "search", "1");
    expect([await priceOf('{"count":5}'), await warnings()]).toEqual([0, []]);
  });

  test("is not put back on sale by a price for all tools", async () => {
    const { tollbar, name, upgradeTo, setPrice, addRule, expectPaused } = await shopThatChanges({
      q: { type: "array" },
    });
    await setPrice("0.01");
    await addRule("0.05", "len(q) > 3");
    await upgradeTo({ q: { type: "string" } });
    await tollbar.run("price", "set", name, "--all", "0.02", "--cost", "0.001");

    await expectPaused({ q: "ACME" });
  });

  test("still hands over a result that was paid for before", async () => {
    const { upgradeTo, setPrice, newBuyer } = await shopThatChanges();
    await setPrice(...PER_LIMIT);
    const ordering = (await newBuyer()).with({ "idempotency-key": "order-1" });
    await ordering.call("search", { limit: 5 });
    await upgradeTo({});

    expect((await ordering.call("search", { limit: 5 })).receipt?.charged_micros).toBe(0);
  });
});

describe("with settings of the first release", () => {
  /** Tollbar is off while the schema changes. That release stored nothing about a plan's arguments. */
  async function changedWhileOff(properties: object) {
    const { tollbar } = await serveAtNoon();
    const shop = await shopThatChanges({ limit: LIMIT }, tollbar);
    await shop.setPrice(...PER_LIMIT);
    await tollbar.owner.end("SIGTERM");
    const path = join(tollbar.dataDir, "settings.json");
    const settings = JSON.parse(readFileSync(path, "utf8"), (key, value) => (key === "measures" ? undefined : value));
    writeFileSync(path, JSON.stringify(settings));
    shop.fixture.list(schemaOf(properties));
    await tollbar.serve();
    await until("the change is seen", async () => (await shop.item())?.schema_changed);
    return shop;
  }

  test("a plan that fits a changed schema applies", async () => {
    const { priceOf } = await changedWhileOff({ limit: LIMIT, page: { type: "integer" } });
    expect(await priceOf(LIGHT)).toBe(5000);
  });

  test("a tool whose unit has changed its type is paused", async () => {
    const { expectPaused } = await changedWhileOff({ limit: { type: "string" } });
    await expectPaused({ limit: "5" });
  });
});
