import { expect } from "vitest";
import { Caller } from "../support/caller";
import { ECHO_SERVER } from "../support/load";
import { Tollbar } from "../support/tollbar";
import type { Endpoint } from "./meter";
import { REVISION } from "./peers";

/** A running Tollbar that sells the echo server as `echo-1`, and gives it away as `free`. */
export async function echoShop(tollbar = Tollbar.forTest(), env?: NodeJS.ProcessEnv) {
  await tollbar.serve(env);
  for (const [name, price] of Object.entries({ "echo-1": "0.002", free: "free" })) {
    if (!(await tollbar.server(name))) await tollbar.run("server", "add", name, "--", ECHO_SERVER);
    await tollbar.run("price", "set", name, "--all", price);
  }
  await tollbar.run("limits", "--free-per-minute", "100000000");
  const { key } = await tollbar.createKey("load", "--credit", "100000");
  const callerOf = (server: string) => new Caller(`${tollbar.origin}/mcp/${server}`).withKey(key);
  const { pid } = tollbar.owner;
  const inSession = async (server: string): Promise<Endpoint> => {
    const { url, headers } = await callerOf(server).session(REVISION);
    return { url, headers, pid };
  };

  const before = (await tollbar.earnings()).paid_calls;
  let [answered, cutOff] = [0, 0];
  const onAnswered = (right: number, connections: number) => {
    [answered, cutOff] = [answered + right, cutOff + connections];
  };

  /** Every right reply was charged for, and nothing else but the calls that a load hung up on as it ended. */
  async function expectBooksToAgree(): Promise<void> {
    const unseen = (await tollbar.earnings()).paid_calls - before - answered;
    expect(unseen).toBeGreaterThanOrEqual(0);
    expect(unseen).toBeLessThanOrEqual(cutOff);
    await tollbar.run("audit");
  }

  const buyer = callerOf("echo-1");
  const paid: Endpoint = { ...(await inSession("echo-1")), onAnswered };
  const unpaid: Endpoint = { url: buyer.url, headers: {}, pid, isUnpaid: true };
  return { tollbar, buyer, paid, unpaid, free: await inSession("free"), expectBooksToAgree };
}
