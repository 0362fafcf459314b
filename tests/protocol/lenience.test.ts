import { expect, test } from "vitest";
import { pythonWithSdk } from "../clients/installed";
import { openLeakyShop } from "../support/leaky-shop";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { openShop, PRICE } from "../support/shop";

/** What the Python SDK makes of each call of a tool, and how long its text is. */
async function callFromPython(sdk: 1 | 2, url: string, tool: string, args: object, times = 1) {
  const words = [testsPath("clients/python/call.py"), url, tool, JSON.stringify(args), `${times}`];
  return JSON.parse(await new Program(pythonWithSdk(sdk), words, { env: {} }).output());
}

test("an empty list or text stands for an empty object, and an empty cursor or session for none", async () => {
  const { fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  for (const params of [{ arguments: [] }, { arguments: "" }, { arguments: {}, _meta: [] }]) {
    expect((await buyer.request("tools/call", { name: "echo", ...params })).receipt?.charged_micros).toBe(PRICE);
  }
  for (const params of [{ cursor: "" }, []]) {
    expect((await buyer.request("tools/list", params)).result?.tools).toBeDefined();
  }

  expect(await buyer.with({ "mcp-session-id": "" }).toolNames()).toContain("echo");
  expect(fixture.runs()).toEqual(Array(3).fill({ name: "echo", arguments: {} }));
  expect((await buyer.request("tools/call", { name: "echo", arguments: ["a"] })).error?.code).toBe(-32602);
});

test("half an emoji is mended, so the Python 1 SDK can read what it paid for", async () => {
  const buyer = await (await openLeakyShop()).newBuyer();

  expect((await buyer.call("halve")).said).toBe("Well done \ufffd");
  expect((await buyer.call("echo", { text: "cut \ud83d" })).said).toBe("cut \ufffd");
  expect(await callFromPython(1, buyer.url, "halve", { payment_key: buyer.issued.key })).toEqual([11]);
});

test("a result that no client can read costs nothing", async () => {
  const buyer = await (await openShop()).newBuyer();
  const { error } = await buyer.call("verbatim", { result: { content: "a bare text" } });

  expect(error?.message).toMatch(/"content" is not a list.*Nothing was charged/);
  expect(await buyer.callsCharged()).toBe(0);
});

test("a result that the Python 2 SDK drops for its size is free on the retry", async () => {
  const { fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const args = { bytes: 2_000_000, payment_key: buyer.issued.key };

  expect(await callFromPython(2, buyer.url, "large", args, 2)).toEqual(["failed", 2_000_000]);
  expect([fixture.runs().length, await buyer.callsCharged()]).toEqual([1, 1]);
});
