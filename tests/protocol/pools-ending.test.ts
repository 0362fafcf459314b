import { describe, expect, test } from "vitest";
import { isAlive, untilEnded } from "../support/processes";
import { times } from "../support/times";
import { openProtocolShop } from "./shop";

describe.for(["exclusive", "per-buyer"])("every process of a server that is %s ends", (isolation) => {
  /** Its processes ignore both SIGTERM and the end of their input. */
  async function fullPool() {
    const { tollbar, fixture, newBuyer } = await openProtocolShop({
      quirks: ["stubborn"],
      flags: ["--isolation", isolation],
    });
    const calls = times(2, async () => (await newBuyer()).call("echo", { held: true }));
    await fixture.untilRuns(2);
    fixture.release();
    await calls;
    const pids = fixture.starts().map(({ pid }) => pid);
    expect(pids.map(isAlive)).toEqual([true, true, true]);
    return { tollbar, pids };
  }

  test("by the time server stop returns", async () => {
    const { tollbar, pids } = await fullPool();
    await tollbar.run("server", "stop", "shop");

    expect(pids.filter(isAlive)).toEqual([]);
  });

  test("after kill -9 to Tollbar", async () => {
    const { tollbar, pids } = await fullPool();
    await tollbar.owner.end("SIGKILL");

    await untilEnded(pids);
  });
});
