import { resolve } from "node:path";

/** A path under `tests/`. */
export function testsPath(...parts: string[]): string {
  return resolve(import.meta.dirname, "..", ...parts);
}

export function binaryPath(name: "tollbar" | "tollbar-desktop"): string {
  return resolve(process.env.TOLLBAR_BIN_DIR ?? testsPath("../target/debug"), name);
}
