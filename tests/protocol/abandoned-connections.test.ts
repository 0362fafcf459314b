import { Agent } from "node:http";
import { expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { open } from "../support/http";
import { descendants, residentBytes } from "../support/processes";
import { times } from "../support/times";
import { openProtocolShop } from "./shop";

const [CONNECTIONS, AT_ONCE] = [5000, 20];

/** Shakes hands on a connection of its own, perhaps opens the stream of notices, and leaves without a DELETE. */
async function abandon(caller: Caller, opensStream: boolean): Promise<void> {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const { url, headers } = await caller.session("2025-11-25", {}, { agent });
  if (opensStream) {
    expect((await open(url, { agent, headers: { ...headers, accept: "text/event-stream" } })).statusCode).toBe(200);
  }
  agent.destroy();
}

test.for(["exclusive", "per-buyer"])(
  "5,000 abandoned connections to a server that is %s leave no process and under 20 MB",
  async (isolation, { annotate }) => {
    const { tollbar, fixture, stranger } = await openProtocolShop({ price: "free", flags: ["--isolation", isolation] });
    const { pid } = tollbar.owner;
    const [processes, bytes] = [descendants(pid), residentBytes(pid)];
    await times(AT_ONCE, async () => {
      for (let turn = 0; turn < CONNECTIONS / AT_ONCE; turn++) await abandon(stranger, turn % 4 === 0);
    });
    const growth = (residentBytes(pid) - bytes) / 1e6;
    await annotate(`Resident memory grew by ${growth.toFixed(1)} MB.`);

    expect(growth).toBeLessThan(20);
    expect(descendants(pid)).toEqual(processes);
    expect(fixture.starts()).toHaveLength(1);
    expect((await (await stranger.session()).call("echo")).said).toBe("hello");
  },
);
