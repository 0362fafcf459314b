import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Program } from "./program";
import type { Tollbar } from "./tollbar";

export function dataFiles({ dataDir }: Tollbar): string[] {
  const paths = readdirSync(dataDir, { recursive: true, encoding: "utf8" }).map((name) => join(dataDir, name));
  return paths.filter((path) => statSync(path).isFile());
}

export function filesHolding(tollbar: Tollbar, text: string): string[] {
  return dataFiles(tollbar).filter((path) => readFileSync(path).includes(text));
}

/** Runs SQL on each ledger. Anything but a query needs Tollbar stopped. */
export function onLedgers(tollbar: Tollbar, sql: string): Promise<string[]> {
  const ledgers = dataFiles(tollbar).filter((path) => readFileSync(path).indexOf("SQLite format 3\0") === 0);
  if (ledgers.length === 0) throw new Error("The data folder holds no ledger.");
  return Promise.all(ledgers.map((path) => new Program("sqlite3", ["-cmd", ".timeout 5000", path, sql]).output()));
}
