import { expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { Provider } from "../support/provider";
import type { Reply } from "../support/reply";
import { openShop } from "../support/shop";

const MIB = 1 << 20;
const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);

test("a 1 MB request, an 11 MB result and JSON a hundred levels deep are sold", async () => {
  const buyer = await (await openShop()).newBuyer();

  expect((await buyer.call("echo", { text: "x".repeat(MIB) })).said?.length).toBe(MIB);
  expect((await buyer.call("large", { bytes: 11 * MIB })).said?.length).toBe(11 * MIB);
  expect((await buyer.callVerbatim("echo", `{"deep":${nested(100)}}`)).said).toBe("hello");
  expect(await buyer.callsCharged()).toBe(3);
});

const excesses: [string, RegExp, (buyer: Caller) => Promise<Reply>][] = [
  ["a request over 16 MiB", /16 MiB/, (buyer) => buyer.call("echo", { text: "x".repeat(16 * MIB) })],
  ["a result over 64 MiB", /64 MiB/, (buyer) => buyer.call("large", { bytes: 64 * MIB })],
  ["a request deeper than 128", /128/, (buyer) => buyer.callVerbatim("echo", `{"deep":${nested(100_000)}}`)],
  ["a result deeper than 128", /128/, (buyer) => buyer.call("verbatim", { result: `{"deep":${nested(200)}}` })],
];

test.for(excesses)("%s fails alone, names the limit and costs nothing", async ([, limit, exceed]) => {
  const { fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const bystander = buyer.call("echo", { held: true });
  await fixture.untilRuns(1);
  const refused = await exceed(buyer);
  fixture.release();

  expect((await bystander).said).toBe("hello");
  expect(refused.error?.message ?? "It was sold.").toMatch(limit);
  expect(await buyer.callsCharged()).toBe(1);
});

test("a request with 100,000 inputResponses is answered", async () => {
  const buyer = await (await openShop()).newBuyer();
  const inputResponses = Object.fromEntries(Array.from({ length: 100_000 }, (_, index) => [`answer-${index}`, 0]));

  expect((await buyer.request("tools/call", { name: "echo", inputResponses })).said).toBe("hello");
});

test("a webhook over 1 MiB is refused", async () => {
  const { tollbar, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar);
  const payment = await provider.collect((await newProspect()).paymentUrl);

  expect(await provider.report({ ...payment, padding: "x".repeat(MIB) })).toBe(413);
  expect((await tollbar.earnings()).received_micros).toBe(0);
});

test("a call may take 120 seconds, until the owner sets another limit", async () => {
  const { tollbar, newBuyer } = await openShop();
  expect((await tollbar.server("shop"))?.timeout_seconds).toBe(120);
  await tollbar.run("server", "set", "shop", "--timeout", "1");

  expect((await (await newBuyer()).call("echo", { held: true })).error?.message).toMatch(/timed out.* 1 s/);
});

test("calls go on through 50 MB on stderr, and the log stays bounded", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const replies = await Promise.all([buyer.call("log", { text: "n".repeat(5000), lines: 10_000 }), buyer.call("echo")]);

  expect(replies.map(({ said }) => said)).toEqual(["logged", "hello"]);
  const log = await tollbar.run("server", "logs", "shop");
  expect(log).toContain("nnnn");
  expect(log.length).toBeLessThan(4 * MIB);
});
