import { expect, test } from "vitest";
import { serveAtNoon, sharedGateway } from "../support/gateway";
import { schemaOf } from "../support/listed-fixture";
import { addSearchShop, CENT } from "../support/search-shop";
import { until } from "../support/until";

const gateway = sharedGateway();
const LIMIT = { type: "integer", default: 5 };
const LIGHT = '{"limit":5}';

async function shopThatChanges(tollbar = gateway()) {
  const shop = await addSearchShop(tollbar, { schema: schemaOf({ limit: LIMIT }) });
  await shop.setPrice("0.01", "--free-per-day", "100");
  await shop.addRule("0.05", "limit > 100");

  async function upgradeTo(properties: object) {
    shop.fixture.list(schemaOf(properties), "Upgraded.");
    await tollbar.run("server", "stop", shop.name);
    await tollbar.run("server", "start", shop.name);
    await until("the new listing is in force", async () => (await shop.item())?.description === "Upgraded.");
  }
  return { ...shop, upgradeTo };
}

test("after a change of schema, every call costs the dearest price until the plan is saved again", async () => {
  const { tollbar, name, upgradeTo, item, priceOf, setPrice, stranger } = await shopThatChanges();
  expect(await priceOf(LIGHT)).toBe(0);
  await upgradeTo({ limit: LIMIT, pages: { type: "integer" } });

  expect(await priceOf(LIGHT)).toBe(5 * CENT);
  expect(await item()).toMatchObject({ schema_changed: true, dearest_micros: 5 * CENT });
  expect(await tollbar.server(name)).toMatchObject({ flagged: 1 });
  expect(await tollbar.run("price", "list", name)).toContain("schema changed");
  expect((await stranger.tools())[0]?.description).not.toContain("free a day");

  await setPrice("0.01");
  expect(await priceOf(LIGHT)).toBe(0);
  expect(await item()).toMatchObject({ schema_changed: false, dearest_micros: null });
});

test("rules whose arguments have gone keep the dearest price in force until they are removed", async () => {
  const { tollbar, name, addRule, upgradeTo, priceOf } = await shopThatChanges((await serveAtNoon()).tollbar);
  await addRule("0.02", "limit > 10");
  await upgradeTo({ count: LIMIT });
  const { stdout, stderr } = await tollbar.attempt("price", "set", name, "search", "0.01");
  expect(stdout + stderr).toContain("every call costs $0.05");
  await tollbar.restart();
  expect(await priceOf('{"count":5}')).toBe(5 * CENT);

  await tollbar.run("price", "remove-rule", name, "search", "1");
  expect(await priceOf('{"count":5}')).toBe(2 * CENT);
  await tollbar.run("price", "remove-rule", name, "search", "1");
  expect(await priceOf('{"count":5}')).toBe(0);
});

test("a price per unit costs its ceiling after a change of schema, and a flat price stays as it is", async () => {
  const { tollbar, name, upgradeTo, setPrice, priceOf, item, stranger } = await shopThatChanges();
  await setPrice("0.001", "--per", "limit", "--ceiling", "0.75");
  await tollbar.run("price", "set", name, "browse", "0.02");
  await upgradeTo({ limit: { ...LIMIT, default: 500 } });

  expect(await priceOf(LIGHT)).toBe(75 * CENT);
  expect((await stranger.call("browse")).offer.price_micros).toBe(2 * CENT);
  expect(await item("browse")).toMatchObject({ schema_changed: true, dearest_micros: null });
});

test("new descriptions, titles and examples are no change of schema", async () => {
  const { upgradeTo, priceOf, item } = await shopThatChanges();
  await upgradeTo({ limit: { title: "Limit", description: "How many.", examples: [3], ...LIMIT } });

  expect(await priceOf(LIGHT)).toBe(0);
  expect(await item()).toMatchObject({ schema_changed: false });
});

test("a new argument that is named description is a change of schema", async () => {
  const { upgradeTo, priceOf } = await shopThatChanges();
  await upgradeTo({ limit: LIMIT, description: { type: "string" } });

  expect(await priceOf(LIGHT)).toBe(5 * CENT);
});
