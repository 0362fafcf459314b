import { describe, expect, test } from "vitest";
import { catchUp } from "../support/catch-up";
import { Disk } from "../support/disk";
import { open } from "../support/http";
import { PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { base64, paying, refusalOf } from "./support/payment";
import { openWalletShop, type WalletShop } from "./support/rail";

/** Buys `echo`, and kills Tollbar once the sale has reached a step. Gives the way to repeat the request. */
async function killAt(shop: WalletShop, step: () => Promise<unknown>, args = {}) {
  const { send } = await shop.payer.order(shop.stranger, "echo", args);
  const cutOff = expect(send()).rejects.toThrow();
  await step();
  await shop.tollbar.owner.end("SIGKILL");
  await cutOff;
  shop.facilitator.mend();
  return send;
}

test("killed during verification, nothing has run or been paid, and the authorization is still good", async () => {
  const shop = await openWalletShop();
  const repeat = await killAt(shop, shop.facilitator.hold("verify", "after").reached);
  await shop.tollbar.serve();

  expect(shop.fixture.runs()).toEqual([]);
  await shop.expectReceived(0);
  expect((await repeat()).said).toBe("hello");
  await shop.expectReceived(PRICE);
});

test("killed while the tool runs, nothing is paid, and the authorization is still good", async () => {
  const shop = await openWalletShop();
  const repeat = await killAt(shop, () => shop.fixture.untilRuns(1), { held: true });
  shop.fixture.release();
  await shop.tollbar.serve();

  expect(await shop.settlements("--check")).toEqual([]);
  await shop.expectReceived(0);
  expect((await repeat()).said).toBe("hello");
  await shop.expectReceived(PRICE);
});

describe.for(["the same", "a fresh"])("one payment is recorded, and %s authorization collects its result", (which) => {
  async function expectCollected(shop: WalletShop, repeat: Awaited<ReturnType<typeof killAt>>) {
    await shop.tollbar.serve();
    await until("it is settled", async () => (await shop.settlements())[0]?.state === "settled");
    await shop.expectReceived(PRICE);

    const collected = which === "the same" ? await repeat() : await shop.payer.buy(shop.stranger, "echo");
    expect(collected.said).toBe("hello");
    expect(shop.fixture.runs()).toHaveLength(1);
    await shop.expectReceived(PRICE);
  }

  test.for([
    ["the intent stored but not acted on", "before"],
    ["the money moved but no answer", "after"],
  ] as const)("after a kill with %s", async ([, when]) => {
    const shop = await openWalletShop();
    await expectCollected(shop, await killAt(shop, shop.facilitator.hold("settle", when).reached));
  });

  test("after a kill with the payment recorded and the buyer gone", async () => {
    const shop = await openWalletShop();
    const { payment, send } = await shop.payer.order(shop.stranger, "echo");
    const [settling, leaving] = [shop.facilitator.hold("settle", "before"), new AbortController()];
    const left = expect(paying(shop.stranger, payment).call("echo", {}, { signal: leaving.signal })).rejects.toThrow();
    await settling.reached();
    leaving.abort();
    await left;
    await catchUp(shop.stranger);
    settling.release();
    await shop.reconciled("settled");
    await shop.tollbar.owner.end("SIGKILL");

    await expectCollected(shop, send);
  });
});

test("killed while a paid result is on its way, a fresh authorization collects it", async () => {
  const { tollbar, stranger, payer, fixture, reconciled, expectReceived } = await openWalletShop();
  // More than the sockets between the two can hold.
  const args = { bytes: 16 << 20 };
  const { payment } = await payer.order(stranger, "large", args);
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "large", arguments: args },
  });
  const headers = { "content-type": "application/json", "payment-signature": base64(payment) };
  const unread = await open(stranger.url, { body, headers });
  await reconciled("settled");
  await tollbar.restart("SIGKILL");
  await expect(unread.toArray()).rejects.toThrow();

  expect((await payer.buy(stranger, "large", args)).said?.length).toBe(args.bytes);
  expect(fixture.runs()).toHaveLength(1);
  await expectReceived(PRICE);
});

test("with a full disk nothing is settled and no result leaves, and the authorization is still good", async () => {
  const tollbar = Tollbar.forTest();
  const disk = new Disk(tollbar);
  const { stranger, payer, facilitator, expectReceived } = await openWalletShop({ tollbar });
  const { send } = await payer.order(stranger, "echo");
  await disk.fill();

  expect(refusalOf(await send())).toBe("unavailable");
  expect(facilitator.asked("settle")).toEqual([]);
  await disk.free();
  expect((await send()).said).toBe("hello");
  await expectReceived(PRICE);
});

test("when the disk fills after the money moved, the payment is pending and is recorded later", async () => {
  const tollbar = Tollbar.forTest();
  const disk = new Disk(tollbar);
  const { stranger, payer, facilitator, expectReceived } = await openWalletShop({ tollbar });
  const { send } = await payer.order(stranger, "echo");
  facilitator.fail("settle", (work) => disk.fill().then(work));

  expect(refusalOf(await send())).toBe("pending");
  await disk.free();
  expect((await send()).said).toBe("hello");
  await expectReceived(PRICE);
});
