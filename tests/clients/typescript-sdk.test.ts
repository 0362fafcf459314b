import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import type { Offer } from "../support/reply";
import { ONE_SALE, sellEverything } from "./everything";

type ToolResult = Awaited<ReturnType<Client["callTool"]>>;

const ECHO = { name: "echo", arguments: { message: "hi" } };

/** Lists the tools as a host does, which makes the SDK check results against their output schemas. */
async function connect(url: string, headers?: Record<string, string>): Promise<Client> {
  const client = new Client({ name: "tollbar-tests", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  await client.listTools();
  return client;
}

const textOf = ({ content }: ToolResult) => (content as { text: string }[]).map(({ text }) => text).join("\n");
const offerIn = ({ _meta }: ToolResult) => _meta?.["tollbar/payment-required"] as Offer;

test("the TypeScript SDK gets an offer, and the result on a plain retry after paying", async () => {
  const { tollbar, url } = await sellEverything();
  const client = await connect(url);
  await payWithPlayMoney(offerIn(await client.callTool(ECHO)).payment_url);

  expect(textOf(await client.callTool(ECHO))).toBe("Echo: hi");
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});

test("the TypeScript SDK sees the price and link, not a schema error, for a tool with an output schema", async () => {
  const client = await connect((await sellEverything()).url);
  const weather = { name: "get-structured-content", arguments: { location: "Chicago" } };
  const unpaid = await client.callTool(weather);
  expect(textOf(unpaid)).toContain(`costs $0.02. Pay at ${offerIn(unpaid).payment_url}`);
  await payWithPlayMoney(offerIn(unpaid).payment_url);

  expect((await client.callTool(weather)).structuredContent).toHaveProperty("temperature");
});

test("the TypeScript SDK, with a key in its headers, gets the progress of a paid call", async () => {
  const { tollbar, url } = await sellEverything();
  const { key } = await tollbar.createKey("ada", "--credit", "1");
  const client = await connect(url, { authorization: `Bearer ${key}` });
  const steps: number[] = [];
  const operation = { name: "trigger-long-running-operation", arguments: { duration: 0.15, steps: 3 } };
  const result = await client.callTool(operation, undefined, { onprogress: ({ progress }) => steps.push(progress) });

  // The SDK may drop a notice that it reads together with the result, so the last is not counted on.
  expect(steps[0]).toBe(1);
  expect(result._meta).toHaveProperty(["tollbar/receipt", "charged_micros"], 20_000);
});

test("a client that reads only the offer's text buys with payment_key after reconnecting", async () => {
  const { tollbar, url } = await sellEverything();
  const first = await connect(url);
  const sentence = textOf(await first.callTool(ECHO));
  await first.close();
  // As a model might copy them: up to the next space, punctuation and all.
  const [link = "", payment_key] = [/http\S+/, /tb_\S+/].map((pattern) => sentence.match(pattern)?.[0]);
  await payWithPlayMoney(link);

  const result = await (await connect(url)).callTool({ ...ECHO, arguments: { ...ECHO.arguments, payment_key } });
  expect(textOf(result)).toBe("Echo: hi");
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});
