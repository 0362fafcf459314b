import { expect, test } from "vitest";
import { Fixture } from "../support/fixture";
import { descendants, isAlive, untilEnded } from "../support/processes";
import { openShop, PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

/** A shell, a server under it that ignores its input closing, and that server's detached child. */
async function stubbornTree() {
  const tollbar = Tollbar.forTest();
  const fixture = new Fixture(tollbar.folder("stubborn"), "stubborn");
  await tollbar.serve();
  await tollbar.run("server", "add", "stubborn", "--", "sh", "-c", '"$@"; true', "sh", ...fixture.command);
  const [pids, [start]] = [descendants(tollbar.owner.pid), fixture.starts()];
  expect(pids).toEqual(expect.arrayContaining([start?.pid, start?.grandchild]));
  return { tollbar, pids };
}

test.for(["stop", "remove"])("server %s ends the whole process tree", async (verb) => {
  const { tollbar, pids } = await stubbornTree();
  await tollbar.run("server", verb, "stubborn");

  await untilEnded(pids);
  expect(isAlive(tollbar.owner.pid)).toBe(true);
});

test.for(["SIGTERM", "SIGINT", "SIGKILL"] as const)("no process survives %s to Tollbar", async (signal) => {
  const { tollbar, pids } = await stubbornTree();

  expect((await tollbar.owner.end(signal)).code).toBe(signal === "SIGKILL" ? null : 0);
  await untilEnded(pids);
});

test("SIGTERM closes the port, then lets a call in flight finish and be charged", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const inFlight = buyer.call("echo", { held: true });
  await fixture.untilRuns(1);
  const ending = tollbar.owner.end("SIGTERM");
  await until("the port closes", () =>
    buyer.request("ping").then(
      () => false,
      () => true,
    ),
  );
  fixture.release();

  expect((await inFlight).receipt?.charged_micros).toBe(PRICE);
  expect((await ending).code).toBe(0);
  expect(await buyer.callsCharged()).toBe(1);
});
