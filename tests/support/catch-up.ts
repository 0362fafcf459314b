import type { Caller } from "./caller";

/** Nothing shows that Tollbar has taken in what was just sent, but a few round trips come after it. */
export async function catchUp(caller: Caller): Promise<void> {
  for (let trip = 0; trip < 10; trip++) await caller.request("ping");
}
