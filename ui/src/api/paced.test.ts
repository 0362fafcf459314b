import { afterEach, expect, test, vi } from "vitest";
import { paced } from "./paced";

afterEach(() => vi.useRealTimers());

test("a flood of triggers runs a slow task at its own pace, and once after the last", async () => {
  vi.useFakeTimers({ now: 0 });
  const startedAt: number[] = [];
  const trigger = paced(async () => {
    startedAt.push(Date.now());
    await new Promise((done) => setTimeout(done, 250));
  }, 1000);

  while (Date.now() < 2000) {
    trigger();
    await vi.advanceTimersByTimeAsync(100);
  }
  await vi.runAllTimersAsync();

  expect(startedAt).toEqual([0, 1250, 2500]);
});
