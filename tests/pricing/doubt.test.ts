// An argument that a rule reads is never cheap by accident.

import { expect, test } from "vitest";
import { pythonWithSdk } from "../clients/installed";
import { sharedGateway } from "../support/gateway";
import { SCHEMA, schemaOf } from "../support/listed-fixture";
import { testsPath } from "../support/paths";
import { addSearchShop, CENT, pricingOf, REFUSED } from "../support/search-shop";

const gateway = sharedGateway();
const DEAR = 5 * CENT;

/** A cent a call, and five when the conditions hold. */
async function dearWhen(schema: object, ...conditions: string[]) {
  const shop = await addSearchShop(gateway(), { schema });
  await shop.setPrice("0.01");
  await shop.addRule("0.05", ...conditions);
  return shop;
}

test("an absent argument takes its default, and its parent's default before its own", async () => {
  const options = schemaOf({ depth: { type: "integer", default: 1 } }, { default: { depth: 5 } });
  const { expectPrices } = await dearWhen(schemaOf({ options }), "options.depth > 2");

  await expectPrices({ "{}": DEAR, '{"options":{}}': CENT });
});

test("an absent argument with no default pays the dearest price, and the offer says why", async () => {
  const { stranger } = await dearWhen(SCHEMA, "limit > 100");
  const { offer, error } = await stranger.call("search");

  expect(offer.price_micros).toBe(DEAR);
  expect(error?.message).toMatch(/^search costs \$0\.05.*\(.*limit.*\)\. Pay at /);
});

test("a null, or a type that the schema allows and the rule does not test, pays the dearest price", async () => {
  const schema = schemaOf({ limit: { type: ["integer", "string", "null"], default: 5 } });
  const { expectPrices } = await dearWhen(schema, "limit > 100");

  await expectPrices({ "{}": CENT, '{"limit":null}': DEAR, '{"limit":"all"}': DEAR, '{"limit":true}': REFUSED });
});

test("a value outside the schema's bounds or choices pays the dearest price", async () => {
  const { addRule, expectPrices } = await dearWhen(SCHEMA, "rows = 500");
  await addRule("0.03", "format = csv");

  await expectPrices({
    '{"rows":1}': CENT,
    '{"rows":1000}': CENT,
    '{"rows":0}': DEAR,
    '{"rows":1001}': DEAR,
    '{"rows":500.5}': DEAR,
    '{"format":"xml"}': 3 * CENT,
  });
});

test("a negative number pays the dearest price, unless the schema or a rule expects one", async () => {
  const unexpected = await dearWhen(SCHEMA, "limit > 100");
  const bySchema = await dearWhen(schemaOf({ limit: { type: "number", minimum: -10 } }), "limit > 100");
  const byRule = await dearWhen(SCHEMA, "limit < -50");

  const prices = await Promise.all([unexpected, bySchema, byRule].map((shop) => shop.priceOf('{"limit":-1}')));
  expect(prices).toEqual([DEAR, CENT, CENT]);
});

test("a text that differs from a rule's only in case or space pays the dearest price, whichever that is", async () => {
  const { addRule, expectPrices } = await dearWhen(SCHEMA, "query = everything");
  await addRule("free", "query = help");

  await expectPrices({
    '{"query":"EVERYTHING"}': DEAR,
    '{"query":" everything\\n"}': DEAR,
    '{"query":"help"}': 0,
    '{"query":"anything"}': CENT,
  });
  const freeHelp = await addSearchShop(gateway());
  await freeHelp.setPrice("0.01");
  await freeHelp.addRule("free", "query = help");
  expect(await freeHelp.priceOf('{"query":"Help"}')).toBe(CENT);
});

test("a call in doubt pays only for rules that it could have reached", async () => {
  const { addRule, expectPrices } = await dearWhen(SCHEMA, "limit > 100", "format = csv");
  await addRule("0.02", "exact = true");
  await addRule("0.90", "limit > 500");

  await expectPrices({
    '{"exact":true}': 2 * CENT,
    '{"exact":true,"format":"csv"}': DEAR,
    '{"exact":false}': 90 * CENT,
  });
});

test("unknown units cost the ceiling", async () => {
  const { setPrice, expectPrices } = await addSearchShop(gateway());
  await setPrice("0.001", "--per", "limit", "--ceiling", "0.50");
  await expectPrices({ "{}": 50 * CENT, '{"limit":-1}': 50 * CENT, '{"limit":"5"}': REFUSED });

  await setPrice("0.001", "--per", "rows", "--ceiling", "0.50");
  await expectPrices({ "{}": 10 * CENT, '{"rows":0}': 50 * CENT });
});

test("a wrong type is refused, by name and at no charge, also in a parent", async () => {
  const { tollbar, addRule, expectPrices, fixture, newBuyer } = await dearWhen(SCHEMA, "options.depth > 2");
  await addRule("0.03", "len(symbols) > 2", "exact = true");
  await expectPrices({
    '{"options":{"depth":"9"}}': REFUSED,
    '{"options":{"depth":[9]}}': REFUSED,
    '{"options":{"depth":null}}': REFUSED,
    '{"options":"{\\"depth\\":9}"}': REFUSED,
    '{"options":[{"depth":9}]}': REFUSED,
    '{"symbols":"A,B,C","exact":true}': REFUSED,
    '{"symbols":[],"exact":"true"}': REFUSED,
    '{"symbols":[],"exact":1}': REFUSED,
  });

  const buyer = await newBuyer();
  expect((await buyer.call("search", { options: { depth: "9" } })).error?.message).toContain("options.depth");
  expect([await tollbar.balance(buyer.issued.buyer), fixture.runs()]).toEqual([100 * CENT, []]);
});

test("a key that a server could take for the one that a rule reads is refused", async () => {
  const options = schemaOf({ max_rows: { type: "integer", default: 1 } });
  const { expectPrices, fixture } = await dearWhen(schemaOf({ options }), "options.max_rows > 100");

  await expectPrices({
    '{"options":{"maxRows":500}}': REFUSED,
    '{"options":{"max-rows":500}}': REFUSED,
    '{"options":{"max_rows":1,"MAX_ROWS":500}}': REFUSED,
    '{"options":{"max_rows":1,"max_r\\u006fws":500}}': REFUSED,
    '{"Options":{"max_rows":500}}': REFUSED,
    '{"options":{},"options":{"max_rows":500}}': REFUSED,
    '{"options":{"max_r\\u006fws":500}}': DEAR,
    '{"options":{"max_rows":1,"max_columns":500}}': CENT,
  });
  expect(fixture.runs()).toEqual([]);
});

test("a similar key that the schema declares is an argument of its own", async () => {
  const schema = schemaOf({ n: { type: "integer" }, N: { type: "integer" } });
  const { expectPrices } = await dearWhen(schema, "n > 100");

  await expectPrices({ '{"n":1,"N":500}': CENT, '{"n":500,"N":1}': DEAR });
});

test.for([
  ["Pydantic", [pythonWithSdk(2), testsPath("pricing/servers/report.py")]],
  ["zod", [process.execPath, testsPath("pricing/servers/report.js")]],
] as const)("rules read through the references and unions that %s writes", async ([library, command]) => {
  const name = library.toLowerCase();
  await gateway().run("server", "add", name, "--", ...command);
  const { setPrice, addRule, expectPrices, plan, item, newBuyer } = pricingOf(gateway(), name, "report");
  expect(JSON.stringify((await item())?.input_schema)).toMatch(/anyOf.*\$ref/);
  await setPrice("0.01");
  await addRule("0.05", "options.limit > 100");
  await addRule("0.03", "options.format = csv");

  expect((await plan()).arguments).toContainEqual(
    expect.objectContaining({ name: "options.format", kind: "text", choices: ["text", "csv"], default: "text" }),
  );
  await expectPrices({
    '{"options":{}}': CENT,
    '{"options":{"format":"csv"}}': 3 * CENT,
    '{"options":{"limit":101}}': DEAR,
    '{"options":{"limit":null}}': DEAR,
    '{"options":null}': DEAR,
    '{"options":{"limit":"500"}}': REFUSED,
    '{"options":"{\\"limit\\":500}"}': REFUSED,
  });
  const { said, receipt } = await (await newBuyer()).call("report", { options: { limit: 500 } });
  expect([said, receipt?.charged_micros]).toEqual(["500 rows", DEAR]);
});
