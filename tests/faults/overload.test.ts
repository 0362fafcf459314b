import { readFileSync, statSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { testLedger } from "../backups/support";
import type { Caller } from "../support/caller";
import { open } from "../support/http";
import { ECHO_SERVER, load } from "../support/load";
import { peakDataBytes } from "../support/processes";
import { customersOf } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

const MIB = 1 << 20;
const IS_FULL_SIZE = process.env.OVERLOAD === "full";
const UNPAID_CALLS = IS_FULL_SIZE ? 1_000_000 : 3000;
const CONNECTIONS = IS_FULL_SIZE ? 10_000 : 2500;

/** Sells `echo-mcp.c`. Whatever the test does, Tollbar must never have held 300 MiB. */
async function echoShop() {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  await tollbar.run("server", "add", "echo", "--", ECHO_SERVER);
  await tollbar.run("price", "set", "echo", "--all", "0.01");
  const customers = customersOf(tollbar, "echo");
  const bystander = await customers.newBuyer("1000");

  async function expectStillSelling(): Promise<void> {
    expect((await bystander.call("echo", { text: "still here" })).said).toBe("still here");
    const peak = Math.round(peakDataBytes(tollbar.owner.pid) / MIB);
    if (IS_FULL_SIZE) console.log(`Peak memory: ${peak} MiB`);
    expect(peak).toBeLessThan(300);
  }
  return { tollbar, ...customers, bystander, expectStillSelling };
}

/** Connections that send `start` and then nothing. */
async function stall(port: number, start: string): Promise<void> {
  const sockets: Socket[] = [];
  onTestFinished(() => void sockets.map((socket) => socket.resetAndDestroy()));
  while (sockets.length < CONNECTIONS) {
    await times(100, () => {
      const socket = connect(port, "127.0.0.1");
      sockets.push(socket);
      return new Promise((sent) => socket.on("error", sent).write(start, sent));
    });
  }
}

/** Gives the status of a call whose reply is never read. */
async function callAndStall(caller: Caller, bytes: number): Promise<number | undefined> {
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "big", arguments: { n: bytes } },
  });
  const reply = await open(caller.url, { body, headers: { "content-type": "application/json", ...caller.headers } });
  onTestFinished(() => void reply.destroy());
  return reply.statusCode;
}

test("a flood of unpaid calls does not grow the ledger", { timeout: 600_000 }, async () => {
  const { tollbar, stranger, expectStillSelling } = await echoShop();
  await expectStillSelling();
  await tollbar.owner.end("SIGTERM");
  const bytesBefore = statSync(testLedger(tollbar)).size;
  await tollbar.serve();

  let unpaid = 0;
  while (unpaid < UNPAID_CALLS) {
    const flooding = load({ url: stranger.url, headers: {}, connections: 64, seconds: 1, isUnpaid: true });
    await expectStillSelling();
    const { right, sample } = await flooding;
    expect(sample).toBe("");
    unpaid += right;
  }
  await tollbar.owner.end("SIGTERM");
  expect(statSync(testLedger(tollbar)).size - bytesBefore).toBeLessThan(64 << 10);
});

const head = (port: number) => `POST /mcp/echo HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\n`;

test.for<[string, (port: number) => string]>([
  ["say nothing", () => ""],
  ["stop within their headers", (port) => `${head(port)}X-Padding: ${"x".repeat(30_000)}`],
  ["stop within their body", (port) => `${head(port)}Content-Length: 16000\r\n\r\n${" ".repeat(15_000)}`],
])("thousands of connections that %s keep no buyer out", async ([, start]) => {
  const { tollbar, expectStillSelling } = await echoShop();
  await stall(tollbar.port, start(tollbar.port));

  await expectStillSelling();
});

test("a buyer who reads no large result is shed uncharged, and others are served", async () => {
  const { newBuyer, expectStillSelling } = await echoShop();
  const hoarder = await newBuyer();
  const statuses: unknown[] = [];
  for (let call = 0; call < 40; call++) statuses.push(await callAndStall(hoarder, 10 * MIB));

  expect(new Set(statuses)).toEqual(new Set([200, 503]));
  expect(await hoarder.callsCharged()).toBe(statuses.filter((status) => status === 200).length);
  await expectStillSelling();
});

test("strangers who read no large result leave room for a buyer's", async () => {
  const { tollbar, stranger, bystander, expectStillSelling } = await echoShop();
  await tollbar.run("price", "set", "echo", "big", "free");
  await until("strangers are shed", async () => (await callAndStall(stranger, 10 * MIB)) === 503);

  expect((await bystander.call("big", { n: 10 * MIB })).said?.length).toBe(10 * MIB);
  await expectStillSelling();
});

test("a server that stops reading holds a bounded backlog, and its calls cost nothing", async () => {
  const { tollbar, expectStillSelling } = await echoShop();
  const pidFile = `${tollbar.scratch}/deaf.pid`;
  await tollbar.run(
    "server",
    "add",
    "deaf",
    "--timeout",
    "2",
    "--",
    "sh",
    "-c",
    'echo $$ > "$1"; exec "$0"',
    ECHO_SERVER,
    pidFile,
  );
  await tollbar.run("price", "set", "deaf", "--all", "0.01");
  const buyer = await customersOf(tollbar, "deaf").newBuyer();
  process.kill(Number(readFileSync(pidFile, "utf8")), "SIGSTOP");

  // Calls that have timed out must not stay in the queue, so there are several waves.
  const text = "x".repeat(9 * MIB);
  for (let wave = 0; wave < 4; wave++) {
    const replies = await times(10, () => buyer.call("echo", { text }));
    expect(replies.filter(({ error }) => !error)).toEqual([]);
  }
  expect(await buyer.callsCharged()).toBe(0);
  await expectStillSelling();
});

test("headers past their limit are refused", async () => {
  const { bystander, expectStillSelling } = await echoShop();

  expect((await bystander.with({ "x-padding": "x".repeat(33_000) }).call("echo")).status).toBe(431);
  await expectStillSelling();
});
