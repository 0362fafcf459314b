import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { openShop, PRICE } from "../support/shop";

test("an unpaid call gets status 402 with the price, a link and a fresh key", async () => {
  const { tollbar, stranger } = await openShop();
  const { status, message, offer } = await stranger.call("echo", {}, { id: 7 });

  expect(status).toBe(402);
  expect(message).toEqual({
    jsonrpc: "2.0",
    id: 7,
    error: {
      code: 402,
      message:
        `echo costs $0.01. Pay at ${offer.payment_url}, then call again with payment_key ${offer.key}. ` +
        `To keep credit for every chat, connect to ${tollbar.origin}/connect/shop instead.`,
      data: {
        price_micros: PRICE,
        currency: "USD",
        payment_url: expect.stringContaining(`${tollbar.origin}/pay/`),
        key: expect.stringMatching(/^tb_test_\w+$/),
      },
    },
  });
  expect(await tollbar.feed()).toMatchObject([{ outcome: "payment_required", amount_micros: PRICE }]);
});

test("a caller that sent a key is handed none, and its link tops up that key", async () => {
  const buyer = await (await openShop()).newBuyer("0.004");
  const { offer, text } = await buyer.call("echo");
  expect(text).not.toContain("tb_test_");
  await payWithPlayMoney(offer.payment_url, "1");

  expect((await buyer.call("echo")).receipt).toEqual({
    call_id: expect.any(Number),
    charged_micros: PRICE,
    balance_micros: 1_004_000 - PRICE,
  });
});

test("an MCP client gets the offer as an isError result, except at /402", async () => {
  const { tollbar, stranger } = await openShop();
  for (const client of [await stranger.session(), stranger.with({ "mcp-protocol-version": "2025-06-18" })]) {
    const { status, result, said, offer } = await client.call("echo");
    expect([status, result?.isError]).toEqual([200, true]);
    expect(said).toContain(offer.payment_url);
    expect(said).toContain(offer.key);
    expect((await client.at(`${stranger.url}/402`).call("echo")).status).toBe(402);
  }

  expect((await tollbar.feed()).map(({ outcome }) => outcome)).toEqual(Array(4).fill("payment_required"));
});

test("only priced tools advertise payment_key, and only to callers with no key", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  await tollbar.run("price", "set", "shop", "search", "free");
  const argumentsOf = async (caller: typeof stranger, tool: string) =>
    Object.keys((await caller.tools()).find(({ name }) => name === tool)?.inputSchema.properties ?? {});

  expect(await argumentsOf(stranger, "echo")).toEqual(["text", "payment_key"]);
  expect(await argumentsOf(stranger, "search")).toEqual(["text"]);
  expect(await argumentsOf(await newBuyer(), "echo")).toEqual(["text"]);
});

test("a free tool answers a stranger, with no receipt", async () => {
  const { tollbar, stranger } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "free");

  expect((await stranger.call("echo")).result).toEqual({ content: [{ type: "text", text: "hello" }] });
  expect(await tollbar.feed()).toMatchObject([{ outcome: "free" }]);
});

test("a new price applies to the next call, and a running call is charged what it was quoted", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const running = buyer.call("echo", { held: true });
  await fixture.untilRuns(1);
  await tollbar.run("price", "set", "shop", "echo", "0.25");

  expect((await buyer.call("echo")).receipt?.charged_micros).toBe(250_000);
  fixture.release();
  expect((await running).receipt?.charged_micros).toBe(PRICE);
});
