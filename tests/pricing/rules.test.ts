import { expect, test } from "vitest";
import type { QuoteView } from "../../ui/src/api/generated";
import { serveAtNoon, sharedGateway } from "../support/gateway";
import { ERAS, speaking } from "../support/revisions";
import { addSearchShop, CENT, REFUSED } from "../support/search-shop";

const gateway = sharedGateway();

async function shopAtACent(tollbar = gateway()) {
  const shop = await addSearchShop(tollbar);
  await shop.setPrice("0.01");
  return shop;
}

test("the first match wins, and a new rule goes first unless it is asked to go last", async () => {
  const { setPrice, addRule, expectPrices } = await shopAtACent();
  await setPrice(".05", "--when", "limit>100");
  await setPrice("$0.20", "--when", "limit ≥ 500");
  await addRule("0,02", "limit > 10");

  await expectPrices({
    '{"limit":10}': CENT,
    '{"limit":100}': 2 * CENT,
    '{"limit":101}': 5 * CENT,
    '{"limit":500}': 20 * CENT,
  });
});

test("the same conditions again change that rule's price in place, and a rule can be removed", async () => {
  const { tollbar, name, setPrice, addRule, plan, priceOf } = await shopAtACent();
  await addRule("0.20", "limit > 500");
  await addRule("0.05", "limit > 100");
  await setPrice("0.07", "--when", "limit>100");
  expect((await plan()).draft.rules.map(({ price }) => Number(price.amount))).toEqual([0.2, 0.07]);

  await tollbar.run("price", "remove-rule", name, "search", "1");
  expect(await priceOf('{"limit":900}')).toBe(7 * CENT);
  for (const number of ["0", "2"]) await tollbar.refusal("price", "remove-rule", name, "search", number);
  expect((await plan()).draft.rules).toHaveLength(1);
});

test("all of a rule's conditions must hold", async () => {
  const { addRule, expectPrices } = await shopAtACent();
  await addRule("0.05", "rows > 100", "format = csv", "exact = true");

  await expectPrices({
    '{"rows":101,"format":"csv","exact":true}': 5 * CENT,
    '{"rows":100,"format":"csv","exact":true}': CENT,
    '{"rows":101,"format":"json","exact":true}': CENT,
    '{"rows":101,"format":"csv"}': CENT,
  });
});

test("a rule reads a nested argument, and not one of the same name elsewhere", async () => {
  const { addRule, expectPrices } = await shopAtACent();
  await addRule("0.05", "options.depth > 2");

  await expectPrices({
    '{"options":{"depth":3}}': 5 * CENT,
    '{"options":{"depth":2}}': CENT,
    '{"options":{}}': CENT,
    '{"options":{"depth":1},"other":{"depth":9}}': CENT,
  });
});

test("one of and none of compare whole values, however they are escaped", async () => {
  const { addRule, expectPrices } = await shopAtACent();
  await addRule("0.05", "format in csv, json");
  await addRule("0.03", "query not in help, 'a, b'");

  await expectPrices({
    '{"format":"csv","query":"help"}': 5 * CENT,
    '{"format":"\\u006ason","query":"help"}': 5 * CENT,
    '{"query":"help"}': CENT,
    '{"query":"a, b"}': CENT,
    '{"query":"helpful"}': 3 * CENT,
  });
});

test("a length counts a list's items and a text's characters", async () => {
  const { addRule, expectPrices } = await shopAtACent();
  await addRule("0.05", "len(symbols) > 2");
  await addRule("0.03", "the length of query > 4");

  await expectPrices({
    '{"symbols":["A","B","C"],"query":""}': 5 * CENT,
    '{"symbols":["A,B,C","D"],"query":"café"}': CENT,
    '{"symbols":[],"query":"caf\\u00e9"}': CENT,
    '{"symbols":[],"query":"cafés"}': 3 * CENT,
  });
});

test("a price per unit rounds the units up, and stays between its floor and its ceiling", async () => {
  const { setPrice, expectPrices } = await addSearchShop(gateway());
  await setPrice("$0.001", "--per", "limit", "--floor", ".005", "--ceiling", "$1");

  await expectPrices({
    '{"limit":0}': 5000,
    '{"limit":20}': 20_000,
    '{"limit":20.01}': 21_000,
    '{"limit":2e2}': 200_000,
    '{"limit":1001}': 100 * CENT,
    '{"limit":9223372036854775808}': 100 * CENT,
    '{"limit":1e308}': 100 * CENT,
  });
});

test("a rule can charge for each item or character, and for at least one", async () => {
  const { setPrice, expectPrices } = await shopAtACent();
  await setPrice("0.02", "--per", "symbols", "--ceiling", "0.10", "--when", "format = csv");
  await setPrice("0.0001", "--per", "query", "--ceiling", "0.10", "--when", "format = json");

  await expectPrices({
    '{"format":"csv","symbols":["A","B","C"]}': 6 * CENT,
    '{"format":"csv","symbols":[]}': 2 * CENT,
    '{"format":"json","query":"refunds"}': 700,
    '{"symbols":["A","B","C"]}': CENT,
  });
});

test("a rule reads a prompt's argument", async () => {
  const { tollbar, name, stranger } = await addSearchShop(gateway());
  await tollbar.run("price", "set", name, "summarize", "free");
  await tollbar.run("price", "set", name, "summarize", "0.05", "--when", "style = thorough");
  const get = (style: string) => stranger.request("prompts/get", { name: "summarize", arguments: { style } });

  expect((await get("brief")).result).toHaveProperty("messages");
  expect((await get("thorough")).offer.price_micros).toBe(5 * CENT);
});

test("a hidden base hides a tool whatever its rules, and setting the base keeps the rest of the plan", async () => {
  const { tollbar, name, setPrice, addRule, plan, priceOf, stranger } = await shopAtACent();
  await addRule("0.05", "limit > 100");
  await setPrice("0.01", "--free-per-day", "3", "--cost", "0.001");
  const before = await plan();
  await setPrice("hidden");
  expect([await stranger.toolNames(), await priceOf('{"limit":500}')]).toEqual([[], REFUSED]);

  await tollbar.run("price", "set", name, "--all", "free");
  expect(await priceOf('{"limit":500}')).toBe(5 * CENT);
  await setPrice("0.01");
  expect(await plan()).toEqual(before);
});

test("each call records its price and rule, and the server gets the arguments as they were sent", async () => {
  const { tollbar, addRule, fixture, newBuyer } = await shopAtACent();
  await addRule("0.05", "rows > 100");
  const buyer = await newBuyer();
  await buyer.callVerbatim("search", '{"rows":2e2}');
  await buyer.call("search");

  const [atBase, byRule] = (await tollbar.history(buyer.issued.buyer)).calls;
  expect(byRule).toMatchObject({ charged_micros: 5 * CENT, price_reason: expect.stringContaining("rows > 100") });
  expect(atBase).toMatchObject({ charged_micros: CENT, price_reason: expect.not.stringContaining("rows > 100") });
  expect(fixture.received().join()).toContain('"arguments":{"rows":2e2}');
  expect(fixture.runs()[1]?.arguments).toEqual({});
});

test("a quote gives the price, the rule and the reason, or why the gateway would refuse", async () => {
  const { tollbar, name, addRule, fixture } = await shopAtACent();
  await addRule("0.05", "limit > 100");
  const quote = (...args: string[]) => tollbar.json<QuoteView>("price", "quote", name, "search", ...args);

  expect(await quote('{ "limit": 500 }')).toEqual({
    price_micros: 5 * CENT,
    rule: 0,
    reason: expect.stringContaining("limit > 100"),
  });
  expect(await quote('{"limit": 5}')).toMatchObject({ price_micros: CENT, rule: null });
  expect(await quote()).toMatchObject({ price_micros: 5 * CENT, reason: expect.stringContaining("limit") });
  expect(await tollbar.refusal("price", "quote", name, "search", '{"limit": "500"}')).toContain("limit");
  expect(await tollbar.refusal("price", "quote", name, "search", "limit=5")).toContain("JSON");
  expect(fixture.runs()).toEqual([]);
});

test("the test buyer pays a rule's price", async () => {
  const { tollbar, name, setPrice, addRule } = await addSearchShop(gateway());
  await setPrice("0.01", "--free-per-day", "5");
  await addRule("0.05", "limit > 100");

  const trial = await tollbar.json("try", name, "search", '{"limit": 500}');
  expect(trial).toMatchObject({ succeeded: true, charged_micros: 5 * CENT });
});

test("rules outlive a kill, and hold in every era of the protocol", async () => {
  const { tollbar, addRule, plan, newBuyer } = await shopAtACent((await serveAtNoon()).tollbar);
  await addRule("0.05", "limit > 100");
  const [before, buyer] = [await plan(), await newBuyer()];
  await tollbar.restart("SIGKILL");

  expect(await plan()).toEqual(before);
  for (const revision of ["2024-11-05", ...ERAS] as const) {
    const { receipt } = await (await speaking(revision, buyer)).call("search", { limit: 500 });
    expect(receipt?.charged_micros, revision).toBe(5 * CENT);
  }
});
