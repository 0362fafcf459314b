import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, test } from "vitest";
import { connectSdk1, connectSdk2, STATELESS } from "../clients/connect";
import { testsPath } from "../support/paths";
import { Program } from "../support/program";
import { PRICE } from "../support/shop";
import { connectMppx, FETCH_WALLETS } from "./support/clients";
import { openWalletShop, type WalletShop } from "./support/rail";

/** The second has an output schema. */
const TOOLS = ["echo", "search"];

async function callEach(call: (name: string) => Promise<unknown>): Promise<unknown[]> {
  const results = [];
  for (const name of TOOLS) results.push(await call(name));
  return results;
}

async function expectBought(results: unknown, shop: WalletShop, protocol: string) {
  expect(results).toMatchObject([{ content: [{ text: "hello" }] }, { structuredContent: { hits: 1 } }]);
  expect(shop.fixture.runs().map(({ name }) => name)).toEqual(TOOLS);
  const settled = { state: "settled", wallet: { protocol, payer: shop.payer.address } };
  expect(await shop.settlements()).toMatchObject([settled, settled]);
  await shop.expectReceived(2 * PRICE);
}

test.for(FETCH_WALLETS)("$name pays for bare calls", async ({ fetchAs, protocol }) => {
  const shop = await openWalletShop();
  const results = await callEach(async (name) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name } });
    const headers = { "content-type": "application/json" };
    return (await (await fetchAs(shop.payer)(shop.stranger.url, { method: "POST", headers, body })).json()).result;
  });

  await expectBought(results, shop, protocol);
});

test.for(FETCH_WALLETS)("$name pays beneath an MCP client, at the 402 address", async ({ fetchAs, protocol }) => {
  const shop = await openWalletShop();
  const url = new URL(`${shop.stranger.url}/402`);
  const client = await connectSdk1(new StreamableHTTPClientTransport(url, { fetch: fetchAs(shop.payer) }));

  await expectBought(await callEach((name) => client.callTool({ name })), shop, protocol);
});

test("mppx's MCP client pays, and gets its receipts", async () => {
  const shop = await openWalletShop();
  const client = await connectMppx(shop.stranger.url, shop.payer);
  const results = await callEach((name) => client.callTool({ name }));

  expect(results).toMatchObject(TOOLS.map(() => ({ receipt: { status: "success", method: "evm" } })));
  await expectBought(results, shop, "MPP");
});

test("mppx's MCP client, told that its payment is pending, pays once and gets the result later", async () => {
  const { stranger, payer, facilitator, fixture, expectReceived } = await openWalletShop();
  const client = await connectMppx(stranger.url, payer);
  facilitator.fail("settle", "does the work, then answers 500");

  const pending = { isError: true, content: [{ text: expect.stringContaining("pending") }] };
  expect(await client.callTool({ name: "echo" })).toMatchObject(pending);
  expect(await client.callTool({ name: "echo" })).toMatchObject({ content: [{ text: "hello" }] });
  expect(fixture.runs()).toHaveLength(1);
  await expectReceived(PRICE);
});

test.for(["mcp", "httpx"])("Python's x402 %s client pays", async (way) => {
  const shop = await openWalletShop();
  const args = [testsPath("wallets/python/pay.py"), shop.stranger.url, way, ...TOOLS];
  // An empty environment, so that no proxy setting applies.
  const python = new Program(testsPath(".cache/x402/bin/python"), args, { env: {}, stdin: shop.payer.privateKey });

  await expectBought(JSON.parse(await python.output()), shop, "x402");
});

test("a client with no wallet reads the offer and stops", async () => {
  const { stranger, fixture, facilitator, seller } = await openWalletShop();
  for (const client of [await connectSdk1(stranger.url), await connectSdk2(stranger.url, STATELESS)]) {
    const offer = {
      isError: true,
      content: [{ text: expect.stringContaining(seller) }, { text: expect.stringContaining("costs $0.01. Pay at") }],
    };
    expect(await callEach((name) => client.callTool({ name }))).toMatchObject([offer, offer]);
  }
  expect([fixture.runs(), facilitator.asked("verify")]).toEqual([[], []]);
});
