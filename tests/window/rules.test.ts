import { expect, test } from "vitest";
import { testsPath } from "../support/paths";
import { customersOf } from "../support/shop";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { QUOTE, REPLAY, SAVE_BAR, SUMMARY, savePlan } from "./pricing";
import { tollbarWith } from "./real-servers";

const ROWS = `${labelled("Tools")} tbody tr`;
const ALERTS = "[role=alert]";

/** `export` at a cent a call, after `price set` has been given each of `changes`. */
async function sellingExports(...changes: string[][]) {
  const tollbar = await tollbarWith("exports", "--", process.execPath, testsPath("window/export-server.js"));
  for (const change of [["0.01"], ...changes]) await tollbar.run("price", "set", "exports", "export", ...change);
  const { stranger, newBuyer } = customersOf(tollbar, "exports");
  const asked = async (args: object) => (await stranger.call("export", args)).offer.price_micros;
  return { tollbar, stranger, newBuyer, asked };
}

test("rules of every kind are built by clicking, and the gateway asks what they say", async () => {
  const { tollbar, asked } = await sellingExports();
  const app = await openWindow(tollbar);

  await app.click("Add a rule on format");
  await app.choose("Rule 1 test", "is one of");
  await app.choose("Rule 1 value", "csv");
  await app.choose("Rule 1 value 2", "pdf");
  await app.click("More for rule 1");
  await app.click("Add a condition");
  await app.choose("Rule 1 condition 2 argument", "options.zipped");
  await app.fill("Rule 1 price", "0.5");

  await app.click("Add a rule on tables");
  await app.fill("Rule 2 value", "2");
  await app.fill("Rule 2 price", "0.02");
  await app.choose("Rule 2 unit", "per item in tables");
  await app.fill("Rule 2 floor", "0.07");
  await app.fill("Rule 2 ceiling", "0.1");
  await app.sees(SAVE_BAR, /Once saved: .*format is one of csv, pdf and options.zipped is true.*length of tables > 2/);
  await app.photograph("rules");
  expect(await asked({ tables: [..."abc"] })).toBe(10_000);

  await savePlan(app);
  await app.sees(ROWS, "$0.01 +2 rules");
  expect(await asked({ format: "pdf", options: { zipped: true } })).toBe(500_000);
  expect(await asked({ format: "pdf" })).toBe(10_000);
  const byTables = await Promise.all(["abc", "abcd", "abcdefgh"].map((names) => asked({ tables: [...names] })));
  expect(byTables).toEqual([70_000, 80_000, 100_000]);

  await app.shrinkToSmallest();
  await app.photograph("smallest-rules");
  expect(await app.cutOff("main :is(header, footer, section, form, tr, li)")).toEqual([]);
});

test("moving and removing rules changes which one wins", async () => {
  const { tollbar, asked } = await sellingExports(
    ["0.05", "--when", "rows > 100", "--when", "format = csv"],
    ["0.2", "--when", "len(tables) > 1", "--last"],
  );
  const app = await openWindow(tollbar);
  const both = { rows: 500, format: "csv", tables: ["a", "b"] };
  expect(await asked(both)).toBe(50_000);

  await app.click("More for rule 2");
  await app.click("Move up");
  await app.sees(SAVE_BAR, /Once saved: .*\$0\.20 when.*\$0\.05 when/);
  await savePlan(app);
  expect(await asked(both)).toBe(200_000);

  await app.click("Remove rule 1");
  await app.click("More for rule 1");
  await app.click("Remove condition 2");
  await app.sees(SAVE_BAR, "when rows > 100.");
  await savePlan(app);
  await app.sees(SUMMARY, "$0.01 per call; $0.05 when rows > 100.");
  expect(await asked({ ...both, format: "pdf" })).toBe(50_000);
});

test("a rule is added and saved from the keyboard", async () => {
  const { tollbar, asked } = await sellingExports();
  const app = await openWindow(tollbar);

  await app.click("Add a rule on rows");
  await app.browser.keys("100");
  await app.press("Tab");
  await app.browser.keys(".3");
  await app.press("Enter");
  await app.sees(ROWS, "+1 rule");
  expect(await asked({ rows: 101 })).toBe(300_000);
});

test("a refusal shows at the rule or field that it is about, and saves nothing", async () => {
  const { tollbar, asked } = await sellingExports(["0.05", "--when", "rows > 100"]);
  const app = await openWindow(tollbar);

  await app.click("Add a rule on rows");
  await app.sees(REPLAY, "Fill in the empty fields");
  await app.seesOnly(ALERTS, []);
  await app.fill("Rule 2 value", "500");
  await app.fill("Rule 2 price", "1");
  await app.sees(`${labelled("Rule 2")} ${ALERTS}`, "can never match");
  await app.click("Save");
  await app.seesOnly(ALERTS, ["can never match"]);
  await app.photograph("rule-refused");
  expect(await asked({ rows: 501 })).toBe(50_000);

  await app.click("Discard");
  await app.fill("Your cost per call", "lots");
  await app.sees(`${labelled("Cost and margin")} ${ALERTS}`, "The cost");
  await app.click("Discard");
  await app.click("Free allowance");
  await app.fill("Free calls a day", "2.5");
  await app.sees(`${labelled("Free allowance")} ${ALERTS}`, "not a number of free calls");
  await app.click("Remove the free allowance");
  await app.choose("Base unit", "per unit of rows");
  await app.click("Save");
  await app.sees(`${labelled("Base")} ${ALERTS}`, "needs a ceiling");
});

test("sample arguments show their quote and its reason, for saved and unsaved prices", async () => {
  const { tollbar } = await sellingExports(["0.05", "--when", "len(title) > 3"]);
  const app = await openWindow(tollbar);

  await app.sees(labelled("Rule 1"), "A call without title pays the dearest price");
  await app.sees(QUOTE, /^\$0\.05 .*dearest price/);
  await app.fill("title", "abc");
  await app.sees(QUOTE, /^\$0\.01 Base price/);
  await app.fill("title", "abcd");
  await app.sees(QUOTE, /^\$0\.05 Rule 1/);
  await app.photograph("quote");
  await app.fill("Rule 1 price", "0.07");
  await app.sees(QUOTE, /^\$0\.07 Rule 1/);

  await app.click("Discard");
  await tollbar.run("price", "set", "exports", "export", "0.09", "--when", "len(title) > 3");
  await app.sees(QUOTE, /^\$0\.09 Rule 1/);
  await app.click("Raw JSON");
  await app.fill("Arguments as JSON", '{"title":7}');
  await app.sees(QUOTE, /^Refused .*title must be/);
});

test("a price is tried on past calls, with its margins and profit, before it is saved", async () => {
  const { tollbar, newBuyer, asked } = await sellingExports(["0.05", "--when", "rows > 100"]);
  const buyer = await newBuyer();
  for (const rows of [1, 2, 3, 500]) await buyer.call("export", { rows });
  const app = await openWindow(tollbar);
  await app.sees(REPLAY, "Last 7 days at this price $0.08");

  await app.fill("Base price", "0.02");
  await app.fill("Your cost per call", "0.004");
  await app.sees(labelled("Cost and margin"), "80% at $0.02 92% at $0.05");
  await app.sees(REPLAY, /\$0\.11 .*1 call \$0\.05 .*3 calls \$0\.06 .*were charged \$0\.08/);
  await app.sees(REPLAY, /Profit after \$0\.016 in costs \$0\.094 .*same demand/);
  expect(await app.texts(`${labelled("By day")} li`)).toHaveLength(7);
  await app.photograph("try-a-price");
  expect(await asked({})).toBe(10_000);
});

test("unsaved edits wait through other tools, screens and changes until they are saved", async () => {
  const { tollbar, asked } = await sellingExports();
  const app = await openWindow(tollbar);

  await app.click("Add a rule on rows");
  await app.fill("Rule 1 value", "100");
  await app.fill("Rule 1 price", "0.05");
  await app.click("upgrade");
  await app.seesOnly(ROWS, ["export Unsaved", "upgrade Moves"]);
  await app.click("Feed");
  await tollbar.run("price", "set", "exports", "export", "0.03");
  await app.click("exports", "nav");
  await app.sees(SAVE_BAR, "Once saved: $0.03 per call; $0.05 when rows > 100.");
  expect(await asked({ rows: 101 })).toBe(30_000);

  await savePlan(app);
  await app.seesOnly(ROWS, ["export Exports", "upgrade Moves"]);
  expect([await asked({}), await asked({ rows: 101 })]).toEqual([30_000, 50_000]);
});

test("a tool whose schema changes under a rule is paused until the rule is mended", async () => {
  const { tollbar, stranger, asked } = await sellingExports(["0.05", "--when", "rows > 100"]);
  await tollbar.run("price", "set", "exports", "upgrade", "free");
  const app = await openWindow(tollbar);

  await stranger.call("upgrade");
  await app.sees(ROWS, /export Paused .*Not sold until you mend its price/);
  await app.sees(ALERTS, /export on exports is paused/);
  await app.click("Mend the price");
  await app.sees(`${labelled("Rule 1")} ${ALERTS}`, 'There is no argument "rows"');
  await app.photograph("rule-outdated");
  expect((await stranger.call("export", { count: 1 })).error?.message).toContain("paused");

  await app.choose("Rule 1 argument", "count");
  await app.fill("Rule 1 value", "100");
  await savePlan(app);
  await app.seesOnly(ROWS, ["export Exports", "upgrade Moves"]);
  expect([await asked({ count: 1 }), await asked({ count: 101 })]).toEqual([10_000, 50_000]);
});

test("saving edited rules does not drop a rule that was added elsewhere meanwhile", async () => {
  const { tollbar, asked } = await sellingExports();
  const app = await openWindow(tollbar);
  await app.click("Add a rule on rows");
  await app.fill("Rule 1 value", "100");
  await app.fill("Rule 1 price", "0.05");
  await tollbar.run("price", "set", "exports", "export", "0.09", "--when", "format = pdf");
  await app.sees(ROWS, /1 rule/);
  await app.sees(SAVE_BAR, "Once saved: $0.01 per call; $0.05 when rows > 100.");
  await app.click("Save");

  await app.sees(ALERTS, /rules were changed elsewhere/);
  expect(await asked({ format: "pdf" })).toBe(90_000);
});

test("unsaved edits outlast a reload of the window, until they are discarded", async () => {
  const { tollbar } = await sellingExports();
  const app = await openWindow(tollbar);
  await app.fill("Base price", "0.04");
  await app.sees(SAVE_BAR, "Once saved: $0.04 per call.");
  await app.browser.refresh();

  await app.sees(SAVE_BAR, "Once saved: $0.04 per call.");
  await app.click("Discard");
  await app.seesOnly(ROWS, ["export Exports", "upgrade Moves"]);
  expect(await app.valueOf("Base price")).toBe("$0.01");
});
