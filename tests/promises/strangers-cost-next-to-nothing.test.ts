import { Agent } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import type { Caller } from "../support/caller";
import { openCheckout } from "../support/checkout";
import { onLedgers } from "../support/data-folder";
import { openShop } from "../support/shop";
import { times } from "../support/times";
import type { Tollbar } from "../support/tollbar";

function flood(stranger: Caller, calls: number) {
  const agent = new Agent({ keepAlive: true, maxSockets: 8 });
  onTestFinished(() => agent.destroy());
  return times(calls, (index) => stranger.call("echo", { text: `${index}` }, { agent }));
}

async function rowsAfterStopping(tollbar: Tollbar): Promise<number> {
  await tollbar.owner.end("SIGTERM");
  return (await onLedgers(tollbar, ".dump")).join("").match(/^INSERT INTO/gm)?.length ?? 0;
}

test("strangers cost next to nothing: 402s, sessions and checkouts write no rows of their own", async () => {
  const { tollbar, fixture, stranger } = await openShop();
  const rowsBefore = await rowsAfterStopping(tollbar);
  await tollbar.serve();

  const replies = await flood(stranger, 1000);
  await times(50, async () => {
    const { payment_url } = (await (await stranger.session()).call("echo")).offer;
    await openCheckout(payment_url, "test", "5");
  });

  expect(new Set(replies.map(({ offer }) => offer.key)).size).toBe(1000);
  expect(fixture.runs()).toEqual([]);
  expect(await tollbar.json("buyer", "list")).toEqual([]);
  // The tool and its counts take a few rows, however many calls there were.
  expect((await rowsAfterStopping(tollbar)) - rowsBefore).toBeLessThan(10);
});

test("strangers cost next to nothing: a flood of 402s neither stops a buyer nor fills the log", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const [, bought] = await Promise.all([flood(stranger, 500), times(10, () => buyer.call("unique"))]);

  expect(bought.filter(({ receipt }) => receipt)).toHaveLength(10);
  expect(`${tollbar.owner.stdout}${tollbar.owner.stderr}`.split("\n").length).toBeLessThan(50);
});
