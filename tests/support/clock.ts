import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Tollbar } from "./tollbar";

export const MINUTE = 60;
export const HOUR = 60 * MINUTE;

function findLibfaketime(): string {
  const folders = ["/usr/lib", "/usr/lib64", ...readdirSync("/usr/lib").map((name) => join("/usr/lib", name))];
  const library = folders.map((folder) => join(folder, "faketime/libfaketimeMT.so.1")).find(existsSync);
  if (!library) throw new Error("This test needs libfaketime, which `make test` installs.");
  return library;
}

/** Makes the timers of every later `tollbar serve` run faster. */
export function speedUp(tollbar: Tollbar, factor: number): void {
  tollbar.launcher.push("env", `LD_PRELOAD=${findLibfaketime()}`, `FAKETIME=+0 x${factor}`);
}

/** Moves the wall clock of every later `tollbar serve`. Its timers go on as usual, as after a laptop's sleep. */
export class Clock {
  private aheadSeconds = 0;
  private readonly file: string;

  constructor(tollbar: Tollbar) {
    this.file = join(tollbar.scratch, "clock");
    this.advance(0);
    tollbar.launcher.push(
      "env",
      `LD_PRELOAD=${findLibfaketime()}`,
      `FAKETIME_TIMESTAMP_FILE=${this.file}`,
      "FAKETIME_NO_CACHE=1",
      "FAKETIME_DONT_FAKE_MONOTONIC=1",
    );
  }

  advance(seconds: number): void {
    this.aheadSeconds += seconds;
    const sign = this.aheadSeconds < 0 ? "" : "+";
    // Renamed into place, because it is read at every look at the clock.
    writeFileSync(`${this.file}.next`, `${sign}${this.aheadSeconds}\n`);
    renameSync(`${this.file}.next`, this.file);
  }

  now(): Date {
    return new Date(Date.now() + this.aheadSeconds * 1000);
  }
}
