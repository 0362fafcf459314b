// What confinement adds to a start and to a call. Each server runs under two Tollbars, which take turns.

import { expect, test } from "vitest";
import { Caller } from "../support/caller";
import { control } from "../support/control";
import { ECHO_SERVER } from "../support/load";
import { testsPath } from "../support/paths";
import { Tollbar } from "../support/tollbar";
import { compare, type Endpoint, type Reading } from "./meter";
import { REVISION } from "./peers";
import { median, printTable, timeMs } from "./report";

const STARTS = 31;
/** The limit is a few percent, which three rounds cannot resolve. */
const ROUNDS = 9;
const SERVERS = {
  stdio: ["--", ECHO_SERVER],
  "{port}": ["--url", "http://127.0.0.1:{port}/mcp", "--", process.execPath, testsPath("bench/echo-http.js"), "{port}"],
};

async function selling(server: string[], confine: "yes" | "no"): Promise<Tollbar> {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  await tollbar.run("server", "add", "echo", "--confine", confine, ...server);
  await tollbar.run("price", "set", "echo", "--all", "0.002");
  expect((await tollbar.server("echo"))?.confinement).toBe(confine === "yes" ? "full" : "none");
  return tollbar;
}

/** From the owner's command until the server has listed its tools. */
async function startMs(tollbar: Tollbar): Promise<number> {
  await control(tollbar, "server_stop", { server: "echo" });
  return timeMs(async () => {
    expect((await control(tollbar, "server_start", { server: "echo" })).Ok?.state).toBe("running");
  });
}

async function endpointOf(tollbar: Tollbar): Promise<Endpoint> {
  const { key } = await tollbar.createKey("load", "--credit", "100000");
  const { url, headers } = await new Caller(`${tollbar.origin}/mcp/echo`).withKey(key).session(REVISION);
  return { url, headers, pid: tollbar.owner.pid };
}

test.for(Object.entries(SERVERS))("a server on %s, confined and not", async ([kind, server]) => {
  const bare = await selling(server, "no");
  const confined = await selling(server, "yes");

  const starts = { bare: [] as number[], confined: [] as number[] };
  for (let round = 0; round < STARTS; round++) {
    starts.bare.push(await startMs(bare));
    starts.confined.push(await startMs(confined));
  }
  const endpoints = { bare: await endpointOf(bare), confined: await endpointOf(confined) };
  const calls = await compare(endpoints, { connections: 64 }, ROUNDS);

  const row = (name: string, without: number, within: number) => [
    ...[name, without, within],
    ...[within - without, within / without],
  ];
  const callRow = (name: string, figure: keyof Reading) => row(name, calls.bare[figure], calls.confined[figure]);
  printTable(
    `A server on ${kind}. Confinement may add 50 ms to a start, and 5% to a call's CPU`,
    ["", "Not confined", "Confined", "Added", "Ratio"],
    [
      row("A start (ms)", median(starts.bare), median(starts.confined)),
      callRow("CPU per paid call (µs)", "cpuMicros"),
      callRow("The same, with the server's (µs)", "cpuWithServerMicros"),
      callRow("Calls a second", "perSecond"),
    ],
  );
  await confined.run("audit");
});
