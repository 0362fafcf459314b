import { expect, test } from "vitest";
import type { LogLine } from "../../ui/src/api/generated";
import { addShop, openShop } from "../support/shop";
import { until } from "../support/until";

test("a server that exits in a call fails every waiting call readably, shows its stderr and is restarted", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const waiting = buyer.call("echo", { held: true });
  await fixture.untilRuns(1);
  const replies = [await buyer.call("crash"), await waiting];

  for (const { error } of replies) expect(error?.message).toMatch(/exited.*Nothing was charged/);
  expect((await buyer.call("echo")).said).toBe("hello");
  expect(fixture.starts()).toHaveLength(2);
  expect(fixture.runs()).toHaveLength(3);
  expect(await tollbar.server("shop")).toMatchObject({ problem: expect.stringContaining("out of cheese") });
});

test("a server that keeps failing shows as crashed, is retried with backoff, and recovers", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  fixture.break();
  await buyer.call("crash");
  await until("it has failed three times", () => fixture.starts().length >= 4);
  const crashed = await until("it shows as crashed", async () => {
    const server = await tollbar.server("shop");
    return server?.state === "crashed" ? server : undefined;
  });
  expect(crashed.problem).toContain("cannot open the database");

  fixture.mend();
  await until("it runs again", async () => (await tollbar.server("shop"))?.state === "running");
  expect((await buyer.call("echo")).said).toBe("hello");
  // A lower bound, which a slow machine cannot break: with no backoff the fourth restart comes at once.
  const log = await tollbar.json<LogLine[]>("server", "logs", "shop");
  const [lastFailure = 0, recovery = 0] = log
    .filter(({ text }) => text === "Starting.")
    .map(({ at_ms }) => at_ms)
    .slice(-2);
  expect(recovery - lastFailure).toBeGreaterThan(500);
});

test("running servers come back at start with their prices, and stopped ones stay stopped", async () => {
  const { tollbar, fixture, stranger } = await openShop();
  const resting = await addShop(tollbar, "resting");
  await tollbar.run("server", "stop", "resting");
  await tollbar.restart("SIGKILL");

  expect(fixture.starts()).toHaveLength(2);
  expect((await stranger.call("echo")).status).toBe(402);
  expect((await tollbar.server("resting"))?.state).toBe("stopped");

  await tollbar.run("server", "start", "resting");
  expect((await resting.stranger.call("echo")).status).toBe(402);
});

test("a server that cannot start does not keep Tollbar or the others from starting", async () => {
  const { tollbar, stranger } = await openShop();
  (await addShop(tollbar, "broken")).fixture.break();
  await tollbar.restart();

  expect((await stranger.call("echo")).status).toBe(402);
  expect((await tollbar.server("broken"))?.problem).toContain("cannot open the database");
});
