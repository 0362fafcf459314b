import { setTimeout as pause } from "node:timers/promises";

const PATIENCE_MS = 20_000;

/** Polls until `look` gives something truthy, and returns it. `what` completes "Gave up waiting until …". */
export async function until<T>(what: string, look: () => T | Promise<T>): Promise<NonNullable<T>> {
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline) {
    const seen = await look();
    if (seen) return seen;
    await pause(15);
  }
  throw new Error(`Gave up waiting until ${what}.`);
}
