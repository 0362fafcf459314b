import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { buyInSession, buyWithPaymentKey, CHARGED, offerIn, textOf } from "./buying";
import { connectSdk1, connectSdk2, HANDSHAKE, STATELESS } from "./connect";
import { ECHO, ONE_SALE, PAID, sellEverything } from "./everything";

test.for([
  ["1 over Streamable HTTP", (url: string) => connectSdk1(url)],
  ["1 over HTTP+SSE", (url: string) => connectSdk1(new SSEClientTransport(new URL(`${url}/sse`)))],
  ["2 with a handshake", (url: string) => connectSdk2(url, HANDSHAKE)],
] as const)(
  "the TypeScript SDK %s gets an offer, and the result on a plain retry after paying",
  async ([, connect]) => {
    const { tollbar, url } = await sellEverything();

    expect(await buyInSession(await connect(url), ECHO)).toMatchObject(PAID.tool);
    expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
  },
);

test("the TypeScript SDK 2 on 2026-07-28 gets an offer, and the result with payment_key after paying", async () => {
  const { tollbar, url } = await sellEverything();

  expect(await buyWithPaymentKey(await connectSdk2(url, STATELESS), ECHO)).toMatchObject(PAID.tool);
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});

test("the TypeScript SDK 1 sees the price and link, not a schema error, for a tool with an output schema", async () => {
  const client = await connectSdk1((await sellEverything()).url);
  const weather = { name: "get-structured-content", arguments: { location: "Chicago" } };
  const unpaid = await client.callTool(weather);
  expect(textOf(unpaid)).toContain(`costs $0.02. Pay at ${offerIn(unpaid).payment_url}`);
  await payWithPlayMoney(offerIn(unpaid).payment_url);

  expect((await client.callTool(weather)).structuredContent).toHaveProperty("temperature");
});

test("the TypeScript SDK 1, with a key in its headers, gets the progress of a paid call", async () => {
  const { url, newKey } = await sellEverything();
  const client = await connectSdk1(url, { key: await newKey() });
  const steps: number[] = [];
  const operation = { name: "trigger-long-running-operation", arguments: { duration: 0.15, steps: 3 } };
  const result = await client.callTool(operation, undefined, { onprogress: ({ progress }) => steps.push(progress) });

  // The SDK may drop a notice that it reads together with the result, so the last is not counted on.
  expect(steps[0]).toBe(1);
  expect(result).toMatchObject(CHARGED);
});

test("a client that reads only the offer's text buys with payment_key after reconnecting", async () => {
  const { tollbar, url } = await sellEverything();
  const first = await connectSdk1(url);
  const sentence = textOf(await first.callTool(ECHO));
  await first.close();
  // As a model might copy them: up to the next space, punctuation and all.
  const [link = "", payment_key] = [/http\S+/, /tb_\S+/].map((pattern) => sentence.match(pattern)?.[0]);
  await payWithPlayMoney(link);

  const result = await (await connectSdk1(url)).callTool({ ...ECHO, arguments: { ...ECHO.arguments, payment_key } });
  expect(textOf(result)).toBe("Echo: hi");
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});
