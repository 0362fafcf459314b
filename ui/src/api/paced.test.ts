import { afterEach, expect, test, vi } from "vitest";
import { paced } from "./paced";

afterEach(() => vi.useRealTimers());

/** When a task starts, if it is triggered every 100 ms for two seconds. */
async function startsUnderFlood(taskMs: number, restMs: number): Promise<number[]> {
  vi.useFakeTimers({ now: 0 });
  const startedAt: number[] = [];
  const trigger = paced(async () => {
    startedAt.push(Date.now());
    await new Promise((done) => setTimeout(done, taskMs));
  }, restMs);

  while (Date.now() < 2000) {
    trigger();
    await vi.advanceTimersByTimeAsync(100);
  }
  await vi.runAllTimersAsync();
  return startedAt;
}

test("a flood of triggers runs a task at its own pace, and once after the last", async () => {
  expect(await startsUnderFlood(250, 1000)).toEqual([0, 1250, 2500]);
});

test("a slow task rests for twice as long as it took, up to a second", async () => {
  expect(await startsUnderFlood(250, 0)).toEqual([0, 750, 1500, 2250]);
  expect(await startsUnderFlood(1500, 0)).toEqual([0, 2500]);
});
