import { expect, test } from "vitest";
import type { Trial } from "../../ui/src/api/generated";
import { Caller } from "../support/caller";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";

async function sellDocs(tollbar: Tollbar) {
  await tollbar.run("server", "add", "docs", "--sample", "docs");
  await tollbar.run("price", "set", "docs", "search_docs", "0.02");
}

test.for([
  ["a running Tollbar", true],
  ["no Tollbar running", false],
] as const)("try makes a first sale of the docs sample with %s and nothing installed", async ([, serves]) => {
  const tollbar = Tollbar.forTest();
  tollbar.env.PATH = tollbar.folder("empty");
  if (serves) await tollbar.serve();
  await sellDocs(tollbar);
  const trial = await tollbar.json<Trial>("try", "docs", "search_docs", '{"query":"webhook"}');

  expect(trial.steps.map(({ kind }) => kind)).toEqual(["call", "offer", "pay", "webhook", "retry"]);
  expect(trial.result).toMatch(/webhook/i);
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 1, earned_micros: 20_000 });
});

test("the docs sample gives examples in its schema, and honours its limit", async () => {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  await sellDocs(tollbar);
  const buyer = new Caller(`${tollbar.origin}/mcp/docs`).withKey((await tollbar.createKey("ada", "--credit", "1")).key);
  const search = async (limit: number) => (await buyer.call("search_docs", { query: "price", limit })).text.length;

  expect(await buyer.tools()).toMatchObject([
    { name: "search_docs", inputSchema: { properties: { query: { examples: expect.any(Array) }, limit: {} } } },
  ]);
  expect(await search(1)).toBeLessThan(await search(3));
});

test("try fails with the tool's own words when the tool does, and charges nothing", async () => {
  const { tollbar } = await openShop();
  const { code, stdout, stderr } = await tollbar.attempt("try", "shop", "fail");

  expect(code).not.toBe(0);
  expect(stdout + stderr).toContain("it went wrong");
  expect((await tollbar.earnings()).paid_calls).toBe(0);
});

test("try refuses arguments that are not a JSON object before it pays", async () => {
  const { tollbar } = await openShop();
  for (const args of ["{text: hi}", "[]"]) {
    expect(await tollbar.attempt("try", "shop", "echo", args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("JSON"),
    });
  }

  expect((await tollbar.earnings()).received_micros).toBe(0);
});

test("try on a live server adds nothing to what was earned or received", async () => {
  const { tollbar } = await openShop();
  await tollbar.run("server", "mode", "shop", "live");

  expect(await tollbar.run("try", "shop", "echo", '{"text":"for real"}')).toContain("for real");
  expect(await tollbar.earnings("--live")).toMatchObject({ earned_micros: 0, received_micros: 0 });
});
