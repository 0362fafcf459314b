import { type Load, load } from "../support/load";
import { commandLine, cpuSeconds, descendants, residentBytes } from "../support/processes";
import { median, printTable } from "./report";

const SECONDS = 3;
/** A difference of a few percent needs more than the default. */
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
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
  residentMib: number;
}

type Size = Pick<Load, "connections" | "bytes" | "filler">;

/** The gateway's processes, less the server's. */
function sumOver(pid: number, measure: (pid: number) => number): number {
  const own = [pid, ...descendants(pid)].filter((each) => !/^\S*echo-mcp $/.test(commandLine(each)));
  return own.reduce((sum, each) => sum + measure(each), 0);
}

async function measure(endpoint: Endpoint, size: Size, seconds: number): Promise<Reading> {
  const before = sumOver(endpoint.pid, cpuSeconds);
  const { right, wrong, sample, socketErrors, ...loaded } = await load({ ...endpoint, ...size, seconds });
  if (wrong || socketErrors || !right)
    throw new Error(`${wrong} wrong replies, ${socketErrors} lost, ${right} right: ${sample}`);
  endpoint.onAnswered?.(right, size.connections);
  return {
    perSecond: loaded.perSecond,
    medianMicros: loaded.medianMs * 1000,
    cpuMicros: ((sumOver(endpoint.pid, cpuSeconds) - before) * 1e6) / right,
    residentMib: sumOver(endpoint.pid, residentBytes) / MIB,
  };
}

/** Each endpoint's medians. They take turns, so that a change in the machine's speed reaches all of them. */
export async function compare<Name extends string>(endpoints: Record<Name, Endpoint>, size: Size) {
  const all = Object.entries<Endpoint>(endpoints).map(([name, endpoint]) => ({
    name,
    endpoint,
    rounds: [] as Reading[],
  }));
  for (const { endpoint } of all) await measure(endpoint, size, 1);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { endpoint, rounds } of all) rounds.push(await measure(endpoint, size, SECONDS));
  }
  const medians = (rounds: Reading[]): Reading => {
    const of = (figure: keyof Reading) => median(rounds.map((round) => round[figure]));
    const [perSecond, medianMicros] = [of("perSecond"), of("medianMicros")];
    return { perSecond, medianMicros, cpuMicros: of("cpuMicros"), residentMib: of("residentMib") };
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
