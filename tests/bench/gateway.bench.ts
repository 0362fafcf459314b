import { randomBytes } from "node:crypto";
import { closeSync, fsyncSync, openSync, readFileSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { test } from "vitest";
import { testLedger } from "../backups/support";
import { ECHO_SERVER } from "../support/load";
import { testsPath } from "../support/paths";
import { cpuSeconds } from "../support/processes";
import { Tollbar } from "../support/tollbar";
import { echoShop } from "./echo-shop";
import { CALLS, largeShop } from "./large-shop";
import { compare, type Endpoint, MIB, printReadings } from "./meter";
import { startDcc, startSupergateway } from "./peers";
import { median, printTable, timeMs } from "./report";

const IDLE_SECONDS = 30;

/** What the disk takes for the least that a commit can be: one page, synced. */
async function syncMicros(folder: string): Promise<number> {
  const [file, page] = [openSync(join(folder, "synced"), "w"), Buffer.alloc(4096, 1)];
  const times: number[] = [];
  while (times.length < 1000) times.push(await timeMs(() => [writeSync(file, page, 0, 4096, 0), fsyncSync(file)]));
  closeSync(file);
  return median(times) * 1000;
}

test("beside gateways that charge nothing", async () => {
  const [dcc, supergateway] = [await startDcc(), await startSupergateway()];
  const { tollbar, paid, free, unpaid, expectBooksToAgree } = await echoShop();
  const usual = { "dcc-mcp-server": dcc, "Tollbar, paid": paid, "Tollbar, free": free };

  const all = { ...usual, "Tollbar, 402": unpaid, supergateway };
  printReadings("64 connections, 100 bytes", await compare(all, { connections: 64 }));
  printReadings("One connection, 100 bytes", await compare(usual, { connections: 1 }));
  printTable("The disk", ["One page, synced (µs)"], [[await syncMicros(tollbar.scratch)]]);
  printReadings("64 connections, 100 KB", await compare(usual, { connections: 64, bytes: 100_000 }));
  await expectBooksToAgree();
});

test.runIf(process.env.BASELINE_BINARY)("beside an earlier Tollbar", async () => {
  const earlier = Object.assign(Tollbar.forTest(), { binary: process.env.BASELINE_BINARY ?? "" });
  const shops = [await echoShop(earlier), await echoShop()] as const;
  const both = { "Baseline, paid": shops[0].paid, "Tollbar, paid": shops[1].paid };

  printReadings("The baseline: 64 connections, 100 bytes", await compare(both, { connections: 64 }));
  printReadings("The baseline: one connection, 100 bytes", await compare(both, { connections: 1 }));
  printReadings("The baseline: 64 connections, 100 KB", await compare(both, { connections: 64, bytes: 100_000 }));
  await Promise.all(shops.map((shop) => shop.expectBooksToAgree()));
});

test("with secrets to mask", async () => {
  const [plain, masking] = [await echoShop(), Tollbar.forTest()];
  const secrets = Array.from({ length: 10 }, (_, at) => `API_KEY_${at}=sk-${randomBytes(24).toString("base64url")}`);
  await masking.run("server", "add", "echo-1", ...secrets.flatMap((secret) => ["--env", secret]), "--", ECHO_SERVER);
  const both = { "No secret": plain.paid, "Ten secrets": (await echoShop(masking)).paid };
  // A search is slower on real text than on one repeated letter.
  const filler = readFileSync(testsPath("../LICENSE-APACHE"), "utf8").replace(/["\\\s]+/g, " ");

  printReadings("Masking, 100 KB of prose", await compare(both, { connections: 64, bytes: 100_000, filler }));
});

test("on a disk that takes 4 ms to sync", async () => {
  const { paid, expectBooksToAgree } = await echoShop(undefined, { LD_PRELOAD: testsPath(".cache/slow-sync.so") });
  printReadings("A sync of 4 ms, 256 connections", await compare({ "Tollbar, paid": paid }, { connections: 256 }));
  await expectBooksToAgree();
});

test("with a large ledger", async () => {
  const tollbar = await largeShop();
  const mibPerMillion = statSync(testLedger(tollbar)).size / MIB / (CALLS / 1e6);
  // Fifty servers would otherwise be timed along with the ledger.
  for (const { name } of await tollbar.json<{ name: string }[]>("server", "list")) {
    if (name !== "echo-1") await tollbar.run("server", "remove", name);
  }
  const starts: number[] = [];
  while (starts.length < 5) {
    starts.push(await timeMs(() => tollbar.serve()));
    await tollbar.owner.end("SIGTERM");
  }
  const [empty, large] = [await echoShop(Tollbar.forTest()), await echoShop(tollbar)];
  const buyers = Math.min(10_000, CALLS / 100);
  const sending = ({ headers, ...rest }: Endpoint, name: string): Endpoint => ({
    ...rest,
    buyers,
    headers: { ...headers, [name]: "Bearer buyer-{buyer}" },
  });

  // Filling in a header slows the load generator, so each load has one.
  const ledgers = {
    Empty: sending(empty.paid, "x-unread"),
    "Large, one buyer": sending(large.paid, "x-unread"),
    [`Large, ${buyers} buyers`]: sending(large.paid, "authorization"),
  };
  printReadings(`${CALLS.toLocaleString("en")} calls on file`, await compare(ledgers, { connections: 64 }));
  // The ledger keeps house for a few seconds after its last call.
  await pause(10_000);
  const before = cpuSeconds(tollbar.owner.pid);
  await pause(IDLE_SECONDS * 1000);
  const idlePercent = ((cpuSeconds(tollbar.owner.pid) - before) / IDLE_SECONDS) * 100;
  const headings = ["Start (ms)", "Idle CPU (%)", "Disk for a million calls (MiB)"];
  printTable("The large ledger", headings, [[median(starts), idlePercent, mibPerMillion]]);
  await Promise.all([empty.expectBooksToAgree(), large.expectBooksToAgree()]);
});
