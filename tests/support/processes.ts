import { readdirSync, readFileSync } from "node:fs";
import { until } from "./until";

/** Empty once the process has gone. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

function parentOf(pid: number): number {
  return Number(read(pid, "status").match(/^PPid:\s+(\d+)/m)?.[1]);
}

/** A zombie has ended; a container may have nobody to reap it. */
export function isAlive(pid: number): boolean {
  return /^State:\s+[^ZX\s]/m.test(read(pid, "status"));
}

function bytesOf(pid: number, field: string): number {
  return Number(read(pid, "status").match(new RegExp(`^${field}:\\s+(\\d+) kB`, "m"))?.[1]) * 1024;
}

export function residentBytes(pid: number): number {
  return bytesOf(pid, "VmRSS");
}

/** The most that it has held, less its code, of which a debug build has far more. */
export function peakDataBytes(pid: number): number {
  return bytesOf(pid, "VmHWM") - bytesOf(pid, "RssFile");
}

/** Of all its threads, in the kernel and out of it. */
export function cpuSeconds(pid: number): number {
  const [user, system] = read(pid, "stat").split(") ")[1]?.split(" ").slice(11, 13) ?? [0, 0];
  return (Number(user) + Number(system)) / 100;
}

export function descendants(root: number): number[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const parents = new Map(pids.map((pid) => [pid, parentOf(pid)]));
  const below = (parent: number): number[] =>
    pids.filter((pid) => parents.get(pid) === parent).flatMap((pid) => [pid, ...below(pid)]);
  return below(root);
}

/** What `ps` shows to every user. */
export function commandLine(pid: number): string {
  return read(pid, "cmdline").replaceAll("\0", " ");
}

export async function untilEnded(pids: number[]): Promise<void> {
  await until(`the processes ${pids} end`, () => !pids.some(isAlive));
}
