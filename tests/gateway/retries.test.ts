import { describe, expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { catchUp } from "../support/catch-up";
import { Clock, HOUR, MINUTE } from "../support/clock";
import { onLedgers } from "../support/data-folder";
import type { Fixture } from "../support/fixture";
import { open } from "../support/http";
import { openShop, PRICE } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

const HELD = { held: true };
const ORDER = { "idempotency-key": "order-1" };

async function shopWithBuyer(dollars?: string) {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const shop = await openShop({ tollbar });
  return { ...shop, clock, buyer: await shop.newBuyer(dollars) };
}

/** Starts a call that the server holds, and closes the connection on it. */
async function hangUp(caller: Caller, fixture: Fixture, meta?: object) {
  const connection = new AbortController();
  const calling = caller.call("unique", HELD, { signal: connection.signal, meta });
  await fixture.untilRuns(1);
  connection.abort();
  await expect(calling).rejects.toThrow();
  await catchUp(caller);
}

describe("with an idempotency key", () => {
  test.for(["SIGTERM", "SIGKILL"] as const)("a repeat gets the stored result after a restart by %s", async (signal) => {
    const { tollbar, fixture, buyer } = await shopWithBuyer("0.01");
    const first = await buyer.with(ORDER).call("unique");
    await tollbar.restart(signal);

    const repeats = await times(2, (id) => buyer.with(ORDER).call("unique", {}, { id }));
    expect(repeats.map(({ said }) => said)).toEqual([first.said, first.said]);
    expect(repeats.map(({ message }) => message.id)).toEqual([0, 1]);
    expect(fixture.runs()).toHaveLength(1);
    expect(await buyer.callsCharged()).toBe(1);
  });

  test("the key may come in _meta, and is not forwarded", async () => {
    const { fixture, buyer } = await shopWithBuyer();
    const first = await buyer.call("unique", {}, { meta: { "tollbar/idempotency-key": "order-1" } });

    expect((await buyer.with(ORDER).call("unique")).said).toBe(first.said);
    expect(fixture.received().join()).not.toContain("order-1");
  });

  test("repeats that arrive while the first call runs share its result", async () => {
    const { fixture, buyer } = await shopWithBuyer();
    const calls = times(5, () => buyer.with(ORDER).call("unique", HELD));
    await fixture.untilRuns(1);
    await catchUp(buyer);
    fixture.release();

    const answers = (await calls).map(({ said }) => said);
    expect(answers).toEqual(Array(5).fill(answers[0] ?? "a result"));
    expect(fixture.runs()).toHaveLength(1);
    expect(await buyer.callsCharged()).toBe(1);
  });

  test("a call that failed leaves its key unused", async () => {
    const { buyer } = await shopWithBuyer();
    expect((await buyer.with(ORDER).call("fail")).result?.isError).toBe(true);

    expect((await buyer.with(ORDER).call("echo")).receipt?.charged_micros).toBe(PRICE);
  });

  test("the result is kept for 24 hours and no longer", async () => {
    const { clock, buyer } = await shopWithBuyer();
    const first = await buyer.with(ORDER).call("unique");
    clock.advance(23 * HOUR);
    expect((await buyer.with(ORDER).call("unique")).said).toBe(first.said);

    clock.advance(2 * HOUR);
    expect((await buyer.with(ORDER).call("unique")).receipt?.charged_micros).toBe(PRICE);
  });
});

describe("when the connection closed before the reply", () => {
  async function abandonedSale(meta?: object) {
    const shop = await shopWithBuyer();
    await hangUp(shop.buyer, shop.fixture, meta);
    shop.fixture.release();
    await until("the call is charged", async () => (await shop.buyer.callsCharged()) === 1);
    return shop;
  }

  test.for([
    ["a plain reply", undefined],
    ["a stream", { progressToken: 1 }],
  ] as const)("an identical retry of %s gets the result free, once", async ([, meta]) => {
    const { fixture, buyer } = await abandonedSale(meta);

    expect((await buyer.call("unique", HELD, { id: 2 })).receipt?.charged_micros).toBe(0);
    expect(fixture.runs()).toHaveLength(1);
    expect((await buyer.call("unique", HELD)).receipt?.charged_micros).toBe(PRICE);
  });

  test.for([
    ["plain reply", "application/json", undefined],
    ["streamed reply", "text/event-stream", { progressToken: 1 }],
  ] as const)("a large %s that was cut off midway is free on retry", async ([, type, _meta]) => {
    const { fixture, buyer } = await shopWithBuyer();
    // More than the sockets' buffers can take.
    const args = { bytes: 20_000_000, held: true };
    const params = { name: "large", arguments: args, _meta };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
    const opening = open(buyer.url, { body, headers: { ...buyer.headers, accept: `application/json, ${type}` } });
    // A reply goes on a stream once progress has gone before it.
    if (_meta) await opening;
    fixture.release();
    const incoming = await opening;
    expect(incoming.headers["content-type"]).toContain(type);
    let bytesRead = 0;
    for await (const chunk of incoming) {
      bytesRead += chunk.length;
      if (bytesRead > 100_000) break;
    }
    await catchUp(buyer);
    const retry = await buyer.call("large", args);

    expect([retry.said?.length, retry.receipt?.charged_micros]).toEqual([args.bytes, 0]);
    expect(fixture.runs()).toHaveLength(1);
    expect(await buyer.callsCharged()).toBe(1);
  });

  test("another request, or another buyer's, is a sale of its own", async () => {
    const { buyer, newBuyer } = await abandonedSale();

    expect((await buyer.call("unique", { ...HELD, text: "other" })).receipt?.charged_micros).toBe(PRICE);
    expect((await (await newBuyer()).call("unique", HELD)).receipt?.charged_micros).toBe(PRICE);
  });

  test.for([
    [9, "free", 0],
    [11, "a new sale", PRICE],
  ] as const)("a retry after %i minutes and a restart is %s", async ([minutes, , costs]) => {
    const { tollbar, clock, buyer } = await abandonedSale();
    await tollbar.restart();
    clock.advance(minutes * MINUTE);

    expect((await buyer.call("unique", HELD)).receipt?.charged_micros).toBe(costs);
  });

  test("a retry while the first call still runs waits for it, even with no credit left", async () => {
    const { fixture, buyer } = await shopWithBuyer("0.01");
    await hangUp(buyer, fixture);
    const retry = buyer.call("unique", HELD);
    await catchUp(buyer);
    fixture.release();

    expect((await retry).receipt).toMatchObject({ charged_micros: 0, balance_micros: 0 });
    expect(fixture.runs()).toHaveLength(1);
  });
});

test("a paid call that was cancelled runs to its end, and its retry is not charged again", async () => {
  const { fixture, buyer } = await shopWithBuyer();
  const session = await buyer.session();
  const cancelled = session.call("unique", HELD, { id: 7 });
  await fixture.untilRuns(1);
  await session.notify("notifications/cancelled", { requestId: 7 });
  expect((await cancelled).result).toBeUndefined();
  fixture.release();

  expect((await session.call("unique", HELD, { id: 8 })).receipt?.charged_micros).toBe(0);
  expect(fixture.runs()).toHaveLength(1);
  expect(fixture.received().join()).not.toContain("notifications/cancelled");
  expect(await buyer.callsCharged()).toBe(1);
});

describe("after a crash", () => {
  test("an identical retry of a call charged just before it runs free, once, and an older call's does not", async () => {
    const { tollbar, fixture, clock, buyer } = await shopWithBuyer();
    await buyer.call("echo", { text: "older" });
    clock.advance(6);
    await buyer.call("echo", { text: "recent" });
    await tollbar.restart("SIGKILL");

    const cost = async (text: string) => (await buyer.call("echo", { text })).receipt?.charged_micros;
    expect([await cost("older"), await cost("recent"), await cost("recent")]).toEqual([PRICE, 0, PRICE]);
    expect(fixture.runs()).toHaveLength(5);
    await tollbar.run("audit");
  });

  test("the last call is not free again if Tollbar ran on for more than five seconds after it", async () => {
    const { tollbar, clock, buyer } = await shopWithBuyer();
    await buyer.call("echo");
    clock.advance(MINUTE);
    // The clock jumped, so Tollbar needs a moment to note that it was still alive at the later time.
    const noted = `SELECT 'noted' FROM heartbeat WHERE at_ms > ${Date.now() + 10_000}`;
    await until("the ledger notes the time", async () => (await onLedgers(tollbar, noted)).includes("noted\n"));
    await tollbar.restart("SIGKILL");

    expect((await buyer.call("echo")).receipt?.charged_micros).toBe(PRICE);
  });
});

test("identical calls are otherwise separate sales: in turn, at once, and after a clean restart", async () => {
  const { tollbar, fixture, buyer } = await shopWithBuyer();
  const together = times(2, () => buyer.call("unique", HELD));
  await fixture.untilRuns(2);
  fixture.release();
  await together;
  await buyer.call("unique", HELD);
  await tollbar.restart();
  await buyer.call("unique", HELD);

  expect(fixture.runs()).toHaveLength(4);
  expect(await buyer.callsCharged()).toBe(4);
});
