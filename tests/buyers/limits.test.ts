import { Agent } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { serveAtNoon } from "../support/gateway";
import type { Reply } from "../support/reply";
import { addSearchShop, statusesOf, tally } from "../support/search-shop";
import { times } from "../support/times";
import { throughTunnel } from "../support/tunnel";

const DEFAULTS = { free_per_minute: 3000, failed_per_minute: 300, at_once: 256, stranger_at_once: 64 };
const HELD = { held: true };
const FAILING = { fail: true };

/** `search` is free and `browse` costs a cent. Limits are global, so each test has a gateway of its own. */
async function shopWithLimits(...limits: string[]) {
  const { tollbar, clock } = await serveAtNoon();
  const shop = await addSearchShop(tollbar);
  await tollbar.run("price", "set", shop.name, "--all", "free");
  await tollbar.run("price", "set", shop.name, "browse", "0.01");
  await tollbar.run("limits", ...limits);
  return { ...shop, clock };
}

function expectTooMany({ status, headers, error, text }: Reply, wantedStatus = 429): void {
  const seconds = Number(headers["retry-after"]);
  expect(status, text).toBe(wantedStatus);
  expect(error).toMatchObject({ code: 429, data: { retry_after_seconds: seconds } });
  expect(seconds).toBeGreaterThanOrEqual(1);
  expect(seconds).toBeLessThanOrEqual(60);
}

test("limits have defaults, are kept across a restart, and refuse fewer than 64 calls at once", async () => {
  const { tollbar } = await shopWithLimits();
  expect(await tollbar.json("limits")).toEqual(DEFAULTS);
  await tollbar.run("limits", "--free-per-minute", "10", "--at-once", "64");
  expect(await tollbar.refusal("limits", "--free-per-minute", "20", "--at-once", "63")).toContain("64");
  await tollbar.refusal("limits", "--failed-per-minute", "lots");
  await tollbar.restart();

  expect(await tollbar.json("limits")).toEqual({ ...DEFAULTS, free_per_minute: 10, at_once: 64 });
  expect(await tollbar.json("limits", "--free-per-minute", "default", "--at-once", "default")).toEqual(DEFAULTS);
});

test("past the limit on free calls a buyer gets 429 with Retry-After, and can still pay", async () => {
  const { newBuyer, fixture } = await shopWithLimits("--free-per-minute", "3");
  const [buyer, other] = [await newBuyer(), await newBuyer()];
  expect(await statusesOf(buyer, 3)).toEqual([200, 200, 200]);

  expectTooMany(await buyer.call("search"));
  expectTooMany(await (await buyer.session()).call("search"), 200);
  expect(fixture.runs()).toHaveLength(3);
  expect(tally(await times(20, () => buyer.call("browse")))).toEqual({ 200: 20 });
  expect(await statusesOf(other, 1)).toEqual([200]);
});

test("whoever waits as long as Retry-After says is served again", async () => {
  const { newBuyer, clock } = await shopWithLimits("--free-per-minute", "2", "--failed-per-minute", "1");
  const buyer = await newBuyer();
  for (const [calls, args] of [
    [2, {}],
    [1, FAILING],
  ] as const) {
    await statusesOf(buyer, calls, args);
    const refused = await buyer.call("search");
    expectTooMany(refused);
    clock.advance(Number(refused.headers["retry-after"]));
  }

  expect(await statusesOf(buyer, 3)).toEqual([200, 200, 429]);
});

test("completions count as free calls, and a new key gives a stranger no more", async () => {
  const { stranger } = await shopWithLimits("--free-per-minute", "2");
  const params = { ref: { type: "ref/prompt", name: "summarize" }, argument: { name: "style", value: "b" } };
  const { key } = (await stranger.call("browse")).offer;
  for (const reply of await times(2, () => stranger.request("completion/complete", params))) {
    expect(reply.result).toHaveProperty("completion");
  }

  expectTooMany(await stranger.request("completion/complete", params));
  expectTooMany(await stranger.withKey(key).call("search"));
});

test("strangers are limited by address", async () => {
  const { tollbar, name } = await shopWithLimits("--free-per-minute", "1");
  await tollbar.run("server", "mode", name, "live");
  const visitor = await throughTunnel(tollbar, name, "--forwarding", "cloudflare");

  for (const address of ["203.0.113.7", "203.0.113.8"]) {
    expect(await statusesOf(visitor.with({ "cf-connecting-ip": address }), 2)).toEqual([200, 429]);
  }
});

test("past the limit on failed calls a buyer gets 429, and each paid call earns a failure back", async () => {
  const { newBuyer } = await shopWithLimits("--failed-per-minute", "3");
  const buyer = await newBuyer();
  for (let round = 0; round < 5; round++) {
    expect((await buyer.call("browse", FAILING)).said).toBe("it went wrong");
    expect((await buyer.call("browse")).said).toBe("found");
  }
  expect(tally(await times(3, () => buyer.call("browse", FAILING)))).toEqual({ 200: 3 });

  expectTooMany(await buyer.call("browse", FAILING));
  expect((await (await newBuyer()).call("browse")).said).toBe("found");
});

test("free calls that fail never stop a buyer's paid ones", async () => {
  const buyer = await (await shopWithLimits("--failed-per-minute", "2")).newBuyer();

  expect(await statusesOf(buyer, 3, FAILING)).toEqual([200, 200, 429]);
  expect((await buyer.call("browse")).said).toBe("found");
});

test("calls that never reached the server are not failures", async () => {
  const { stranger } = await shopWithLimits("--failed-per-minute", "1");
  for (const tool of ["absent", "absent", "browse", "browse"]) await stranger.call(tool);

  expect(await statusesOf(stranger, 1)).toEqual([200]);
});

test("a paying buyer runs 64 calls at once under the lowest limit, and one more gets 429", async () => {
  const { newBuyer, fixture } = await shopWithLimits("--at-once", "64", "--stranger-at-once", "1");
  const [buyer, other] = [await newBuyer(), await newBuyer()];
  const running = times(64, () => buyer.call("browse", HELD));
  await fixture.untilRuns(64);

  expectTooMany(await buyer.call("browse"));
  expect((await other.call("browse")).said).toBe("found");
  fixture.release();
  expect((await running).filter(({ receipt }) => receipt)).toHaveLength(64);
  expect((await buyer.call("browse")).said).toBe("found");
});

test("a buyer's own limits replace the default ones", async () => {
  const { tollbar, newBuyer, fixture } = await shopWithLimits("--free-per-minute", "1", "--at-once", "64");
  const buyer = await newBuyer();
  const setTerms = (...words: string[]) => tollbar.run("buyer", "set", buyer.issued.buyer, ...words);
  await setTerms("--free-per-minute", "3", "--at-once", "70", "--failed-per-minute", "1");
  expect(await statusesOf(buyer, 2)).toEqual([200, 200]);
  await setTerms("--free-per-minute", "default");
  expectTooMany(await buyer.call("search"));

  const running = times(70, () => buyer.call("browse", HELD));
  await fixture.untilRuns(72);
  fixture.release();
  expect(tally(await running)).toEqual({ 200: 70 });
});

test("a paying buyer is served, without limit, while a stranger floods a free tool", async () => {
  const { stranger, newBuyer, fixture } = await shopWithLimits("--free-per-minute", "100", "--failed-per-minute", "5");
  const [buyer, agent] = [await newBuyer("5"), new Agent({ keepAlive: true, maxSockets: 16 })];
  onTestFinished(() => agent.destroy());
  const stuck = times(64, () => stranger.call("search", HELD));
  await fixture.untilRuns(64);
  expectTooMany(await stranger.call("search"));

  const replies = await times(600, (index) =>
    index % 2 ? buyer.call("browse", {}, { agent }) : stranger.call("search", {}, { agent }),
  );
  expect(tally(replies)).toEqual({ 200: 300, 429: 300 });
  expect(replies.filter(({ receipt }) => receipt)).toHaveLength(300);
  fixture.release();
  expect(tally(await stuck)).toEqual({ 200: 64 });
});
