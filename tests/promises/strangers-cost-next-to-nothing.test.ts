import { Agent, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import type { Caller } from "../support/caller";
import { openCheckout } from "../support/checkout";
import { onLedgers } from "../support/data-folder";
import { openShop } from "../support/shop";
import { times } from "../support/times";
import type { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

const MIB = 1 << 20;

function flood(stranger: Caller, calls: number) {
  const agent = new Agent({ keepAlive: true, maxSockets: 8 });
  onTestFinished(() => agent.destroy());
  return times(calls, (index) => stranger.call("echo", { text: `${index}` }, { agent }));
}

/** Sends all but the last byte of a body. Resolves once it has left, or has been refused. */
function stallUpload({ url }: Caller, bytes: number): Promise<unknown> {
  const upload = request(url, { method: "POST", agent: false, headers: { "content-length": bytes + 1 } });
  onTestFinished(() => void upload.destroy());
  return new Promise((sent) => upload.on("error", sent).write(Buffer.alloc(bytes, " "), sent));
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

test("strangers cost next to nothing: their stalled uploads do not block a buyer's large call", async () => {
  const { stranger, newBuyer } = await openShop();
  const [buyer, text] = [await newBuyer(), "x".repeat(12 * MIB)];
  await until("strangers have no room left", async () => {
    await stallUpload(stranger, 15 * MIB);
    return (await stranger.call("echo", { text })).status === 503;
  });

  expect((await buyer.call("echo", { text })).said?.length).toBe(text.length);
});
