import { expect, test } from "vitest";
import { Clock, HOUR } from "../support/clock";
import type { Reply } from "../support/reply";
import { PRICE } from "../support/shop";
import { tampered } from "../support/tampered";
import { Tollbar } from "../support/tollbar";
import { newAddress } from "./support/chain";
import { type Authorization, base64, challengeOf, inSeconds, isChallenge, paying, refusalOf } from "./support/payment";
import { openWalletShop, type WalletShop } from "./support/rail";

type Mistake = (shop: WalletShop) => Promise<Reply>;

function signing(changes: Partial<Authorization>): Mistake {
  return async ({ payer, stranger }) => (await payer.order(stranger, "echo", {}, changes)).send();
}

function accepting(changes: object): Mistake {
  return async ({ payer, stranger }) => {
    const { payment } = await payer.order(stranger, "echo");
    return paying(stranger, { ...payment, accepted: { ...payment.accepted, ...changes } }).call("echo");
  };
}

const signedByAnother: Mistake = async (shop) => signing({ from: (await shop.newPayer()).address })(shop);

const tooPoor: Mistake = async ({ payer, stranger }) => (await payer.setBalance(PRICE - 1)).buy(stranger, "echo");

const cancelled: Mistake = async ({ payer, stranger }) => {
  const { payment, send } = await payer.order(stranger, "echo");
  await payer.cancel(payment.payload.authorization.nonce);
  return send();
};

const forgedQuote: Mistake = async (shop) => {
  const extra = challengeOf(await shop.stranger.call("echo")).accepts[0]?.extra;
  return accepting({ extra: { ...extra, quoteId: tampered(`${extra?.quoteId}`) } })(shop);
};

const version1: Mistake = async ({ payer, stranger }) => {
  const { payload } = (await payer.order(stranger, "echo")).payment;
  const payment = { x402Version: 1, scheme: "exact", network: "base-sepolia", payload };
  return stranger.with({ "x-payment": base64(payment) }).call("echo");
};

const garbled: Mistake = ({ stranger }) => stranger.with({ "payment-signature": "not a payment" }).call("echo");

test.for<[string, string, Mistake]>([
  ["too small an amount", "wrong amount", signing({ value: `${PRICE - 1}` })],
  ["too large an amount", "wrong amount", signing({ value: `${PRICE + 1}` })],
  ["an amount that wraps round to the price", "amount", signing({ value: `${2n ** 64n + BigInt(PRICE)}` })],
  ["another recipient", "wrong recipient", signing({ to: newAddress() })],
  ["another asset", "wrong asset", accepting({ asset: newAddress() })],
  ["another network", "wrong network", accepting({ network: "eip155:8453" })],
  ["another scheme", "scheme", accepting({ scheme: "upto" })],
  ["another wallet's signature", "signature", signedByAnother],
  ["an expired authorization", "expired", signing({ validBefore: inSeconds(-1) })],
  ["an authorization about to expire", "ends too soon", (shop) => signing({ validBefore: inSeconds(30) })(shop)],
  ["an authorization that never ends", "lasts too long", signing({ validBefore: inSeconds(1000 * HOUR) })],
  ["an authorization for later", "not valid yet", signing({ validAfter: inSeconds(HOUR) })],
  ["an authorization that is spent on the chain", "used already", cancelled],
  ["too small a balance", "balance is too small", tooPoor],
  ["a forged quote id", "quote id", forgedQuote],
  ["x402 version 1", "version 1", version1],
  ["no JSON in it", "neither a JSON object", garbled],
])("a payment with %s runs nothing, and the buyer and the feed are told: %s", async ([, reason, mistake]) => {
  const shop = await openWalletShop();
  const refused = await mistake(shop);

  expect(refused.error?.message).toContain(reason);
  expect(JSON.stringify((await shop.tollbar.feed()).at(-1))).toContain(reason);
  expect([shop.fixture.runs(), shop.facilitator.asked("settle")]).toEqual([[], []]);
  await shop.expectReceived(0);
});

test("a challenge paid after it expired charges nothing and gets a new challenge", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const { stranger, payer, fixture, expectReceived } = await openWalletShop({ tollbar });
  payer.clock = clock;
  const challenged = await stranger.call("echo");
  clock.advance(HOUR);
  const refused = await paying(stranger, await payer.sign(challenged)).call("echo");

  expect(refused.error?.message).toContain("offer has expired");
  expect(fixture.runs()).toEqual([]);
  await expectReceived(0);
  expect((await paying(stranger, await payer.sign(refused)).call("echo")).said).toBe("hello");
});

test.for(["drops the connection", "answers 500"] as const)(
  "a facilitator that %s fails wallet calls clearly, and leaves credit calls untouched",
  async (fault) => {
    const { tollbar, stranger, payer, facilitator, fixture, newBuyer, expectReceived } = await openWalletShop();
    const { send } = await payer.order(stranger, "echo");
    facilitator.fail("verify", fault);
    const refused = await send();

    expect([refused.status, refusalOf(refused), isChallenge(refused)]).toEqual([503, "unavailable", false]);
    expect(refused.error?.message).toMatch(/facilitator.*Nothing was charged/);
    expect(JSON.stringify((await tollbar.feed()).at(-1))).toContain("facilitator");
    expect(fixture.runs()).toEqual([]);
    expect((await (await newBuyer()).call("echo")).said).toBe("hello");
    facilitator.mend();
    expect((await send()).said).toBe("hello");
    await expectReceived(PRICE);
  },
);
