// A call whose caller cancels it or leaves before it has been sent never runs, and costs nothing.

import { expect, test } from "vitest";
import type { Caller } from "../support/caller";
import { catchUp } from "../support/catch-up";
import { send } from "../support/http";
import { OldSseCaller } from "../support/old-sse-caller";
import { openShop } from "../support/shop";
import { StatelessCaller } from "../support/stateless-caller";
import { times } from "../support/times";
import { until } from "../support/until";
import { openProtocolShop } from "./shop";

const COUNT = 20;
const WAITING = { name: "echo", arguments: { text: "withdrawn" } };

/** Starts calls that will have to wait, and gives the way to take them back. */
type Waiter = (buyer: Caller) => Promise<() => Promise<unknown>>;

async function hangingUp(caller: Caller) {
  const connection = new AbortController();
  const calls = times(COUNT, (id) =>
    caller.request("tools/call", WAITING, { id, signal: connection.signal }).catch(() => {}),
  );
  return async () => {
    connection.abort();
    await calls;
  };
}

function cancelAll(caller: Caller) {
  return times(COUNT, (index) => caller.notify("notifications/cancelled", { requestId: 100 + index }));
}

async function inSession(buyer: Caller, takeBack: (session: Caller) => Promise<unknown>) {
  const session = await buyer.session();
  const calls = times(COUNT, (index) => session.request("tools/call", WAITING, { id: 100 + index }));
  return () => Promise.all([takeBack(session), calls]);
}

async function onOldStream(buyer: Caller, takeBack: (client: OldSseCaller) => unknown) {
  const client = await OldSseCaller.connect(buyer);
  await times(COUNT, (index) =>
    client.post(JSON.stringify({ jsonrpc: "2.0", id: 100 + index, method: "tools/call", params: WAITING })),
  );
  return async () => takeBack(client);
}

const WAYS: [string, Waiter][] = [
  ["cancelled in a session", (buyer) => inSession(buyer, cancelAll)],
  [
    "whose session is ended",
    (buyer) => inSession(buyer, ({ url, headers }) => send(url, { method: "DELETE", headers })),
  ],
  ["hung up on in a session", async (buyer) => hangingUp(await buyer.session())],
  ["hung up on with no session", hangingUp],
  ["hung up on in the stateless revision", (buyer) => hangingUp(new StatelessCaller(buyer))],
  ["hung up on under an idempotency key", (buyer) => hangingUp(buyer.with({ "idempotency-key": "order-1" }))],
  ["cancelled over HTTP+SSE", (buyer) => onOldStream(buyer, cancelAll)],
  ["whose HTTP+SSE stream is closed", (buyer) => onOldStream(buyer, (client) => client.events.hangUp())],
];

async function withdraw(buyer: Caller, wait: Waiter = hangingUp) {
  const takeBack = await wait(buyer);
  await catchUp(buyer);
  await takeBack();
  await catchUp(buyer);
}

test.for(WAYS)("calls %s while they wait for an exclusive process never run", async ([, wait]) => {
  const { fixture, newBuyer } = await openProtocolShop({ flags: ["--isolation", "exclusive", "--max-processes", "1"] });
  const buyer = await newBuyer();
  const first = buyer.call("echo", { held: true });
  await fixture.untilRuns(1);
  await withdraw(buyer, wait);
  fixture.release();
  await first;

  // Turns come in order, so this one ends after every call that waited.
  expect((await buyer.call("unique")).receipt?.balance_micros).toBe(980_000);
  expect(fixture.runs().map(({ name }) => name)).toEqual(["echo", "unique"]);
});

test("calls that are left while a buyer's own process waits to start never run", async () => {
  const { fixture, newBuyer } = await openProtocolShop({ flags: ["--isolation", "per-buyer", "--max-processes", "1"] });
  const [ada, bob] = [await newBuyer(), await newBuyer()];
  const first = ada.call("echo", { held: true });
  await fixture.untilRuns(1);
  await withdraw(bob);
  fixture.release();
  await first;
  await bob.call("unique");

  expect([fixture.runs().length, await bob.callsCharged()]).toEqual([2, 1]);
});

test("calls that are left while the server restarts never run", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  fixture.break();
  await buyer.call("crash");
  await withdraw(buyer);
  fixture.mend();
  await until("the server is back", async () => (await tollbar.server("shop"))?.state === "running");
  await buyer.call("unique");

  expect(fixture.runs().map(({ name }) => name)).toEqual(["crash", "unique"]);
  expect(await buyer.callsCharged()).toBe(1);
});

test("calls that are left while the server is not reading its input never run", async () => {
  const { fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const pid = fixture.starts()[0]?.pid;
  if (!pid) throw new Error("The server has not started.");
  process.kill(pid, "SIGSTOP");
  // More than a pipe holds, so that later calls stay with Tollbar.
  const first = buyer.call("unique", { padding: "x".repeat(600_000) });
  try {
    await times(3, () => catchUp(buyer));
    await withdraw(buyer);
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await first;
  await buyer.call("unique");

  expect([fixture.runs().length, await buyer.callsCharged()]).toEqual([2, 2]);
});

test("a withdrawn call gives back its free call of the day, and its retry is an ordinary sale", async () => {
  const flags = ["--isolation", "exclusive", "--max-processes", "1"];
  const { fixture, newBuyer, setPrice } = await openProtocolShop({ flags });
  await setPrice("echo", "0.01", "--free-per-day", "1");
  const buyer = await newBuyer();
  const first = buyer.call("unique", { held: true });
  await fixture.untilRuns(1);
  await withdraw(buyer);
  fixture.release();
  await first;

  const retries = [await buyer.request("tools/call", WAITING), await buyer.request("tools/call", WAITING)];
  expect(retries.map(({ said, receipt }) => [said, receipt?.charged_micros])).toEqual([
    ["withdrawn", undefined],
    ["withdrawn", 10_000],
  ]);
  expect(fixture.runs()).toHaveLength(3);
});
