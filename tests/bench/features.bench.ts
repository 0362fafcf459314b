// Each feature at two sizes, ten times apart. A growth above 10 means that it is slower than linear.

import { Agent } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { App } from "../sign-in/support/app";
import { cpuSeconds, peakDataBytes } from "../support/processes";
import { Provider } from "../support/provider";
import { speaking } from "../support/revisions";
import { customersOf } from "../support/shop";
import { META, STATELESS } from "../support/stateless-caller";
import { times } from "../support/times";
import type { Tollbar } from "../support/tollbar";
import { openWalletShop } from "../wallets/support/rail";
import { echoShop } from "./echo-shop";
import { CALLS, largeShop } from "./large-shop";
import { compare, type Endpoint, MIB, printReadings } from "./meter";
import { REVISION, startDcc } from "./peers";
import { printTable, timeMs } from "./report";

const HEADINGS = ["", "Small", "Ten times that", "Growth"];

async function cpuMs(tollbar: Tollbar, work: () => Promise<unknown>): Promise<number> {
  const before = cpuSeconds(tollbar.owner.pid);
  await work();
  return (cpuSeconds(tollbar.owner.pid) - before) * 1000;
}

async function atTwoSizes(name: string, small: number, measure: (size: number) => Promise<number>) {
  const [first, second] = [await measure(small), await measure(10 * small)];
  return [name, first, second, second / first];
}

/** Does `count` jobs, `atOnce` at a time. */
async function repeat(count: number, atOnce: number, job: (index: number) => Promise<unknown>): Promise<void> {
  let started = 0;
  await times(atOnce, async () => {
    while (started < count) await job(started++);
  });
}

test("each way of calling", async () => {
  const { tollbar, paid, buyer, expectBooksToAgree } = await echoShop();
  await tollbar.run("server", "add", "remote", "--url", (await startDcc()).url);
  await tollbar.run("price", "set", "remote", "--all", "0.002");
  const bare: Endpoint = { ...paid, headers: buyer.headers };
  const stateless = { "mcp-protocol-version": STATELESS, "mcp-method": "tools/call", "mcp-name": "echo" };
  const meta = { [`${META}protocolVersion`]: STATELESS, [`${META}clientCapabilities`]: {} };
  const ways: Record<string, Endpoint> = {
    "2025-06-18": paid,
    "2025-03-26": { ...paid, headers: (await buyer.session("2025-03-26")).headers },
    [STATELESS]: { ...paid, headers: { ...buyer.headers, ...stateless }, meta },
    "No handshake": bare,
    "An idempotency key": { ...paid, headers: { ...buyer.headers, "idempotency-key": "{id}" } },
    "To a server on HTTP": { ...bare, url: `${tollbar.origin}/mcp/remote` },
  };
  printReadings("Paid calls, 64 connections", await compare(ways, { connections: 64 }));
  await expectBooksToAgree();
});

test("a token beside a key", async () => {
  const { tollbar, paid, buyer, expectBooksToAgree } = await echoShop();
  const app = await App.at(`${tollbar.origin}/connect/echo-1`);
  const tokens = await app.signIn(undefined, { key: buyer.headers.authorization?.split(" ")[1] ?? "" });
  const { url, headers } = await app.caller(tokens).session(REVISION);
  const ways = { "A key": paid, "A token": { ...paid, url, headers } };
  printReadings("Paid calls, 64 connections", await compare(ways, { connections: 64 }));
  await expectBooksToAgree();
});

test("calls of each shape", async () => {
  const { tollbar, buyer } = await echoShop();
  const nested = JSON.parse(`${"[".repeat(100)}1${"]".repeat(100)}`);
  const rows = (bytes: number) =>
    Array.from({ length: bytes / 50 }, (_, id) => ({ id, name: "a row", tags: ["a", "b"] }));
  const perCall = (tool: string, args: (bytes: number) => object) => async (bytes: number) => {
    const [text, calls] = [JSON.stringify(args(bytes)), Math.ceil(120e6 / bytes)];
    const call = async () => expect((await buyer.callVerbatim(tool, text)).receipt).toBeDefined();
    return (await cpuMs(tollbar, () => repeat(calls, 1, call))) / calls;
  };
  const echo = (value: (bytes: number) => unknown) => perCall("echo", (bytes) => ({ text: value(bytes) }));
  const shapes: [string, number, (bytes: number) => Promise<number>][] = [
    ["A result of 6 MB", 6e6, perCall("big", (n) => ({ n }))],
    ["1 MB each way, plain", 1e6, echo((bytes) => "x".repeat(bytes))],
    ["1 MB each way, not ASCII", 1e6, echo((bytes) => "é日本😀\n".repeat(bytes / 14))],
    ["1 MB each way, JSON within text", 1e6, echo((bytes) => JSON.stringify(rows(bytes)))],
    ["1 MB each way, 100 levels deep", 1e6, echo((bytes) => Array(bytes / 200).fill(nested))],
  ];
  const measured = [];
  for (const shape of shapes) measured.push(await atTwoSizes(...shape));
  printTable("CPU per paid call (ms)", HEADINGS, measured);
});

test("bursts", async () => {
  const { tollbar, buyer } = await echoShop();
  const [provider, agent] = [await Provider.connect(tollbar), new Agent({ keepAlive: true })];
  const { paymentUrl } = await customersOf(tollbar, "echo-1").newProspect();
  const { data } = await provider.collect(paymentUrl);
  const webhooks = (count: number) =>
    repeat(count, 64, async (index) => {
      const event = { type: "payment.succeeded", data: { ...data, payment_id: `${count}-${index}` } };
      expect(await provider.report(event)).toBe(200);
    });
  const onOldStreams = (count: number) =>
    repeat(count / 100, 10, async () => {
      const caller = await speaking("2024-11-05", buyer);
      await repeat(100, 20, async () => expect((await caller.call("echo", {}, { agent })).receipt).toBeDefined());
    });
  const wallet = await openWalletShop();
  const walletSales = (count: number) =>
    repeat(count, 1, async () => expect((await wallet.payer.buy(wallet.stranger, "echo")).receipt).toBeDefined());

  printTable("CPU for all of them (ms)", HEADINGS, [
    await atTwoSizes("1,000 webhooks", 1000, (count) => cpuMs(tollbar, () => webhooks(count))),
    await atTwoSizes("1,000 calls over HTTP+SSE", 1000, (count) => cpuMs(tollbar, () => onOldStreams(count))),
    await atTwoSizes("30 wallet sales", 30, (count) => cpuMs(wallet.tollbar, () => walletSales(count))),
  ]);
  agent.destroy();
  await Promise.all([tollbar.run("audit"), wallet.tollbar.run("audit")]);
});

test("commands on a large ledger", async () => {
  async function timeCommands(calls: number): Promise<Map<string, number>> {
    const tollbar = await largeShop(calls);
    await tollbar.serve();
    const figures = new Map<string, number>();
    const catalog = customersOf(tollbar, "catalog").stranger;
    await catalog.tools();
    figures.set("Listing 500 tools", await timeMs(() => catalog.tools()));
    for (const command of [
      ...["earnings", "earnings --days 365 --by tool", "earnings --days 365 --by buyer", "buyer list"],
      ...["calls --server echo-49", "price set catalog --all 0.003", "export statement", "audit"],
      ...["export calls --output FILE", "backup FILE"],
    ]) {
      const words = command.replace("FILE", join(tollbar.scratch, `${figures.size}`)).split(" ");
      figures.set(`\`${command}\``, await timeMs(() => tollbar.run(...words)));
    }
    figures.set("Peak memory (MiB)", peakDataBytes(tollbar.owner.pid) / MIB);
    await tollbar.dispose();
    return figures;
  }
  const [small, large] = [await timeCommands(CALLS / 10), await timeCommands(CALLS)];
  const rows = [...small].map(([name, first]) => [name, first, large.get(name) ?? 0, (large.get(name) ?? 0) / first]);
  printTable(`With ${(CALLS / 10).toLocaleString("en")} calls on file (ms)`, HEADINGS, rows);
});
