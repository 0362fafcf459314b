import { type Load, load } from "../support/load";
import { commandLine, cpuSeconds, descendants, residentBytes } from "../support/processes";
import { median, printTable } from "./report";

const SECONDS = 3;
const SERVER = /^(\S*echo-mcp|\S*node \S*echo-http\.js \d+) $/;
export const MIB = 2 ** 20;

/** A running gateway in front of the echo server, and the headers of one of its callers. */
export interface Endpoint extends Pick<Load, "url" | "headers" | "meta" | "buyers"> {
  pid: number;
  /** Whether its calls get a 402. */
  isUnpaid?: boolean;
  /** Told how many right replies each load got, and how many calls were in flight as it ended. */
  onAnswered?: (right: number, connections: number) => void;
}

export interface Reading {
  perSecond: number;
  medianMicros: number;
  cpuMicros: number;
  cpuWithServerMicros: number;
  residentMib: number;
}

type Size = Pick<Load, "connections" | "bytes" | "filler">;

/** Over the gateway's own processes, and over those with the server's. */
function sumOver(pid: number, measure: (pid: number) => number): { own: number; all: number } {
  const all = [pid, ...descendants(pid)];
  const sum = (pids: number[]) => pids.reduce((total, each) => total + measure(each), 0);
  return { own: sum(all.filter((each) => !SERVER.test(commandLine(each)))), all: sum(all) };
}

async function measure(endpoint: Endpoint, size: Size, seconds: number): Promise<Reading> {
  const before = sumOver(endpoint.pid, cpuSeconds);
  const { right, wrong, sample, socketErrors, ...loaded } = await load({ ...endpoint, ...size, seconds });
  if (wrong || socketErrors || !right)
    throw new Error(`${wrong} wrong replies, ${socketErrors} lost, ${right} right: ${sample}`);
  endpoint.onAnswered?.(right, size.connections);
  const after = sumOver(endpoint.pid, cpuSeconds);
  return {
    perSecond: loaded.perSecond,
    medianMicros: loaded.medianMs * 1000,
    cpuMicros: ((after.own - before.own) * 1e6) / right,
    cpuWithServerMicros: ((after.all - before.all) * 1e6) / right,
    residentMib: sumOver(endpoint.pid, residentBytes).own / MIB,
  };
}

/**
 * Each endpoint's medians. They take turns, so that a change in the machine's speed reaches all of them.
 * A difference of a few percent needs more than three rounds.
 */
export async function compare<Name extends string>(endpoints: Record<Name, Endpoint>, size: Size, usualRounds = 3) {
  const all = Object.entries<Endpoint>(endpoints).map(([name, endpoint]) => ({
    name,
    endpoint,
    rounds: [] as Reading[],
  }));
  for (const { endpoint } of all) await measure(endpoint, size, 1);
  for (let round = 0; round < Number(process.env.BENCH_ROUNDS ?? usualRounds); round++) {
    for (const { endpoint, rounds } of all) rounds.push(await measure(endpoint, size, SECONDS));
  }
  const medians = (rounds: Reading[]): Reading => {
    const of = (figure: keyof Reading) => median(rounds.map((round) => round[figure]));
    return {
      perSecond: of("perSecond"),
      medianMicros: of("medianMicros"),
      cpuMicros: of("cpuMicros"),
      cpuWithServerMicros: of("cpuWithServerMicros"),
      residentMib: of("residentMib"),
    };
  };
  return Object.fromEntries(all.map(({ name, rounds }) => [name, medians(rounds)])) as Record<Name, Reading>;
}

/** The first is the yardstick. */
export function printReadings(title: string, readings: Record<string, Reading>): void {
  const [yardstick] = Object.values(readings);
  const row = ([name, { perSecond, cpuMicros, medianMicros, residentMib }]: [string, Reading]) => [
    ...[name, perSecond, perSecond / (yardstick?.perSecond ?? 0), cpuMicros, cpuMicros / (yardstick?.cpuMicros ?? 0)],
    ...[medianMicros, residentMib],
  ];
  const headings = ["", "Calls a second", "Ratio", "CPU per call (µs)", "Ratio", "Latency (µs)", "Memory (MiB)"];
  printTable(title, headings, Object.entries(readings).map(row));
}
