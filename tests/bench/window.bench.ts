import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { load } from "../support/load";
import { commandLine, descendants, residentBytes } from "../support/processes";
import type { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { type AppWindow, labelled } from "../window/app-window";
import { openWindow } from "../window/desktop";
import { CALLS as CALL_ROWS } from "../window/feed-screen";
import { CALLS, largeShop } from "./large-shop";
import { median, printTable, quantile } from "./report";
import { momentsOf, type Sight, timeClick, timeRepaint } from "./stopwatch";

const MINUTES = Number(process.env.BENCH_MINUTES ?? 10);
const ROUNDS = 7;
const MIB = 2 ** 20;

/** Each link of the sidebar, and what its screen shows once its data is in. */
const SCREENS: Record<string, Sight> = {
  Feed: { selector: CALL_ROWS, text: "" },
  Earnings: { selector: `${labelled("Breakdown")} tbody tr`, text: "$" },
  Buyers: { selector: `${labelled("Buyers")} tbody tr`, text: "$" },
  Payments: { selector: `${labelled("Credit payments")} tbody tr`, text: "$" },
  catalog: { selector: `${labelled("Tools")} tbody tr`, text: "find_000" },
  Publish: { selector: "main", text: "Tailscale" },
  Settings: { selector: "main", text: "Data folder" },
};

function processesNamed(name: RegExp): number[] {
  return descendants(process.pid).filter((pid) => name.test(commandLine(pid)));
}

function startedAt(pid: number): number {
  const ticksAtStart = Number(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ")[19]);
  return Date.now() - (Number.parseFloat(readFileSync("/proc/uptime", "utf8")) * 1000 - ticksAtStart * 10);
}

async function firstPaintMs(app: AppWindow): Promise<number> {
  const paintedAt = await until("the page is painted", () =>
    app.browser.execute(
      () => performance.timeOrigin + (performance.getEntriesByType("paint")[0]?.startTime ?? Number.NaN),
    ),
  );
  return paintedAt - startedAt(processesNamed(/tollbar-desktop/)[0] ?? 0);
}

async function untilAllRun(app: AppWindow): Promise<void> {
  await app.seesOnly(`${labelled("Servers")} li`, Array(50).fill("Running"));
}

/** Opens each screen once, and adds the times to those in `times`. */
async function openEach(app: AppWindow, times: Map<string, number[]>): Promise<void> {
  const note = (name: string, ms: number) => times.set(name, [...(times.get(name) ?? []), ms]);
  for (const [name, sight] of Object.entries(SCREENS)) {
    note(name, await timeClick(app, name, "nav", sight));
    await pause(400);
  }
  note("A bare repaint", await timeRepaint(app));
}

/** Milliseconds from sending each of twenty calls to the frame that shows its row. */
async function timeCallsToFeed(app: AppWindow, caller: Caller): Promise<number[]> {
  await app.click("Feed", "nav");
  await app.fill("Search name", "find_4");
  const times: number[] = [];
  for (let tool = 400; tool < 420; tool++) {
    await pause(300);
    let sentAt = 0;
    const top = { selector: `${CALL_ROWS}:first-child`, text: `find_${tool}` };
    const { paintedAt } = await momentsOf(app, top, () => {
      sentAt = Date.now();
      return caller.call(top.text, { rows: 1 });
    });
    times.push(paintedAt - sentAt);
  }
  await app.fill("Search name", "");
  await app.click("Settings", "nav");
  return times;
}

async function keyOf(tollbar: Tollbar): Promise<string> {
  return (await tollbar.createKey("load", "--credit", "100000")).key;
}

test("the window opens, and opens each screen, on a large shop", async () => {
  const tollbar = await largeShop();
  const paints: number[] = [];
  for (let start = 1; start < 5; start++) {
    const app = await openWindow(tollbar);
    paints.push(await firstPaintMs(app));
    await untilAllRun(app);
    await app.quit();
  }
  const app = await openWindow(tollbar);
  paints.push(await firstPaintMs(app));
  await untilAllRun(app);
  await app.click("Settings", "nav");
  expect((await tollbar.earnings()).paid_calls).toBe(CALLS);

  const times = new Map([["First paint, from the start of the process", paints]]);
  for (let round = 0; round < ROUNDS; round++) await openEach(app, times);
  const buyer = (await app.strangerTo("catalog")).withKey(await keyOf(tollbar));
  times.set("A call shows in the feed", await timeCallsToFeed(app, buyer));
  printTable(
    `At rest, with ${CALLS.toLocaleString("en")} calls on file (ms)`,
    ["", "First", "Median", "Worst"],
    [...times].map(([name, all]) => [name, all[0] ?? 0, median(all), Math.max(...all)]),
  );
});

test("the window answers at 10,000 paid calls a second", async () => {
  const tollbar = await largeShop();
  const app = await openWindow(tollbar);
  await untilAllRun(app);
  await app.click("Settings", "nav");
  const key = await keyOf(tollbar);
  const { url } = await app.strangerTo("echo-1");
  const headers = { Authorization: `Bearer ${key}`, "MCP-Protocol-Version": "2025-06-18" };
  const loading = load({ url, headers, connections: 64, seconds: MINUTES * 60, rate: 10_000 });
  const start = performance.now();

  // These are 402s, as the load pushes a sale out of the feed within a tenth of a second.
  const times = new Map([["A call shows in the feed", await timeCallsToFeed(app, await app.strangerTo("catalog"))]]);
  const memory: number[][] = [];
  for (let minute = 1; minute <= MINUTES; minute++) {
    for (let round = 0; round < 3; round++) await openEach(app, times);
    await app.click("Feed", "nav");
    await pause(Math.max(0, start + minute * 60_000 - 1000 - performance.now()));
    const pids = [/tollbar-desktop/, /WebKitWebProcess/].map((name) => processesNamed(name)[0] ?? 0);
    memory.push([minute, ...pids.map((pid) => residentBytes(pid) / MIB)]);
    await app.click("Settings", "nav");
  }
  const loaded = await loading;
  printTable(
    `At ${Math.round(loaded.perSecond).toLocaleString("en")} paid calls a second (ms)`,
    ["", "Median", "95th percentile", "Worst"],
    [...times].map(([name, all]) => [name, median(all), quantile(all, 0.95), Math.max(...all)]),
  );
  printTable("Resident memory (MiB)", ["Minute", "Gateway and window frame", "Web view"], memory);
  expect(loaded).toMatchObject({ wrong: 0, sample: "", socketErrors: 0 });
  // wrk hangs up on the calls that are in flight as it ends.
  const unseen = (await tollbar.earnings()).paid_calls - CALLS - loaded.right;
  expect(unseen).toBeGreaterThanOrEqual(0);
  expect(unseen).toBeLessThanOrEqual(64);
});
