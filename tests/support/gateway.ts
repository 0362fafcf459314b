// Gateways for tests of what is counted by the day. Their clocks start at noon UTC, so that no test meets midnight.

import { afterAll, beforeAll } from "vitest";
import { Clock, HOUR } from "./clock";
import { Tollbar } from "./tollbar";

export const DAY = 24 * HOUR;

export async function serveAtNoon(tollbar = Tollbar.forTest()): Promise<{ tollbar: Tollbar; clock: Clock }> {
  const clock = new Clock(tollbar);
  clock.advance((DAY + 12 * HOUR - (Math.floor(Date.now() / 1000) % DAY)) % DAY);
  await tollbar.serve();
  return { tollbar, clock };
}

/** One for all the tests of a file, each of which adds a server of its own. */
export function sharedGateway(): () => Tollbar {
  let tollbar: Tollbar;
  beforeAll(async () => {
    tollbar = new Tollbar();
    await serveAtNoon(tollbar);
  });
  afterAll(() => tollbar.dispose());
  return () => tollbar;
}
