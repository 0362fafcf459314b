import { describe, expect, test } from "vitest";
import { Caller } from "../support/caller";
import { publishServer } from "../support/publish";
import { PRICE } from "../support/shop";
import type { Payer } from "./support/payer";
import { challengeOf, paying, refusalOf } from "./support/payment";
import { openWalletShop, type WalletShop } from "./support/rail";

describe("a payment identifier", () => {
  async function buyUnder(id: string, payer: Payer, caller: Caller, args = {}) {
    const { payment } = await payer.order(caller, "unique", args);
    const extensions = { "payment-identifier": { info: { required: false, id } } };
    return paying(caller, { ...payment, extensions }).call("unique", args);
  }
  const ID = "pay_0123456789abcdef";

  test("is offered, and its repeat gets the same result free, also after a restart", async () => {
    const { tollbar, stranger, payer, expectReceived } = await openWalletShop();
    expect(challengeOf(await stranger.call("echo")).extensions).toHaveProperty("payment-identifier");
    const first = await buyUnder(ID, payer, stranger);
    await tollbar.restart();

    const repeated = await buyUnder(ID, payer, stranger);
    expect([repeated.said, repeated.receipt?.charged_micros]).toEqual([first.said, 0]);
    await expectReceived(PRICE);
  });

  test("with another request is a conflict, but is free for another wallet to use", async () => {
    const { stranger, payer, newPayer, expectReceived } = await openWalletShop();
    const first = await buyUnder(ID, payer, stranger);
    const conflict = await buyUnder(ID, payer, stranger, { text: "other" });

    expect([conflict.status, refusalOf(conflict)]).toEqual([409, "conflict"]);
    expect((await buyUnder(ID, await newPayer(), stranger)).said).not.toBe(first.said);
    await expectReceived(2 * PRICE);
  });

  test("that is too short is refused", async () => {
    const { stranger, payer, fixture } = await openWalletShop();

    expect((await buyUnder("short", payer, stranger)).error?.message).toContain("16 to 128");
    expect(fixture.runs()).toEqual([]);
  });
});

describe("the bazaar", () => {
  /** A test-mode server on the public listener answers only keys that the owner issued. */
  async function publicGuest({ tollbar }: WalletShop): Promise<Caller> {
    const address = ["publish", "address", "https://tollbar.test", "--port", "0"];
    const { port } = await tollbar.json<{ port: number }>(...address);
    await publishServer(tollbar, "shop");
    const { key } = await tollbar.createKey("guest", "--server", "shop");
    return new Caller(`http://127.0.0.1:${port}/mcp/shop`, { host: "tollbar.test" }).withKey(key);
  }

  /** What the buyer and the facilitator are each told to list, in one sale. */
  async function listings({ payer, facilitator }: WalletShop, caller: Caller) {
    const offered = challengeOf(await caller.call("echo")).extensions?.bazaar;
    expect((await payer.buy(caller, "echo")).said).toBe("hello");
    return [offered, JSON.parse(`${facilitator.asked("settle").at(-1)?.body}`).paymentPayload.extensions?.bazaar];
  }
  const NONE = [undefined, undefined];

  test("is told nothing by default", async () => {
    const shop = await openWalletShop();
    expect(await listings(shop, await publicGuest(shop))).toEqual(NONE);
  });

  test("once chosen, is told of a published tool on the public listener only", async () => {
    const shop = await openWalletShop({ rail: { flags: ["--bazaar"] } });
    const listed = { info: { input: { type: "mcp", toolName: "echo", inputSchema: { type: "object" } } } };

    expect(await listings(shop, await publicGuest(shop))).toMatchObject([listed, listed]);
    expect(await listings(shop, shop.stranger)).toEqual(NONE);
  });

  test("is never told of a private server", async () => {
    const shop = await openWalletShop({ flags: ["--private"], rail: { flags: ["--bazaar"] } });
    expect(await listings(shop, await publicGuest(shop))).toEqual(NONE);
  });
});
