import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../support/clock";
import { PRICE } from "../support/shop";
import { until } from "../support/until";
import { newAddress } from "./support/chain";
import { inSeconds, isChallenge, refusalOf } from "./support/payment";
import { openWalletShop } from "./support/rail";

/** One call has run, and the facilitator has neither moved its money nor said so. */
async function leftPending({ balance = 100 * PRICE } = {}) {
  const shop = await openWalletShop();
  await shop.payer.setBalance(balance);
  shop.facilitator.fail("settle", "answers 500");
  const order = await shop.payer.order(shop.stranger, "echo");
  expect(refusalOf(await order.send())).toBe("pending");
  return { ...shop, ...order };
}

function refusing(errorReason: string) {
  return async () => ({ status: 200, json: { success: false, errorReason, transaction: "" } });
}

test.for(["does the work, then answers 500", "does the work, then drops the connection"] as const)(
  "when the facilitator %s, the buyer is told to wait, pays once and gets the result on retry",
  async (fault) => {
    const { stranger, payer, facilitator, fixture, expectReceived } = await openWalletShop();
    facilitator.fail("settle", fault);
    const { send } = await payer.order(stranger, "echo");
    const pending = await send();

    expect([refusalOf(pending), isChallenge(pending)]).toEqual(["pending", false]);
    expect(pending.text).not.toContain("hello");
    const repeated = await send();
    expect([repeated.said, repeated.receipt?.charged_micros]).toEqual(["hello", PRICE]);
    expect(fixture.runs()).toHaveLength(1);
    await expectReceived(PRICE);
  },
);

test("a transaction that waits to be mined is pending, and is paid once when it is", async () => {
  const { stranger, payer, chain, reconciled, expectReceived } = await openWalletShop();
  await chain.client.setAutomine(false);
  const { send } = await payer.order(stranger, "echo");
  expect([refusalOf(await send()), refusalOf(await send())]).toEqual(["pending", "pending"]);
  await chain.client.mine({ blocks: 1 });
  await reconciled("settled");

  expect((await send()).said).toBe("hello");
  await expectReceived(PRICE);
});

test("a facilitator's own failure after the money moved is not blamed on the payer", async () => {
  const { stranger, payer, facilitator, expectReceived } = await openWalletShop();
  // The official facilitator's reason for anything that goes wrong while it sends.
  facilitator.fail("settle", (work) => work().then(refusing("invalid_exact_evm_transaction_failed")));
  const { send } = await payer.order(stranger, "echo");

  expect(refusalOf(await send())).toBe("pending");
  expect((await send()).said).toBe("hello");
  await expectReceived(PRICE);
});

test("a paid result is still owed when its tool is hidden and its server stopped", async () => {
  const { tollbar, facilitator, send, expectReceived } = await leftPending();
  await tollbar.run("price", "set", "shop", "echo", "hidden");
  await tollbar.run("server", "stop", "shop");
  facilitator.mend();

  expect((await send()).said).toBe("hello");
  await expectReceived(PRICE);
});

test("after a pending payment expires, the same request can be bought anew", async () => {
  const { stranger, payer, chain, facilitator, reconciled, expectReceived } = await leftPending();
  await chain.advance(5.5 * MINUTE);
  await reconciled("rejected");
  facilitator.mend();
  const { send } = await payer.order(stranger, "echo", {}, { validBefore: inSeconds(6 * MINUTE) });

  expect((await send()).said).toBe("hello");
  await expectReceived(PRICE);
});

test("a pending payment is shown apart from what is earned, with what is being done", async () => {
  const { tollbar, settlements, expectReceived } = await leftPending();

  expect(await settlements()).toMatchObject([{ state: "pending", note: expect.stringContaining("keeps checking") }]);
  expect((await tollbar.feed()).at(-1)).toMatchObject({ outcome: "pending" });
  await expectReceived(0, PRICE);
});

test("after a pending payment, fresh authorizations get the stored result and only the first is settled", async () => {
  const { stranger, payer, payment, facilitator, fixture, expectReceived } = await leftPending();
  const stillPending = await payer.buy(stranger, "echo");
  expect([refusalOf(stillPending), isChallenge(stillPending)]).toEqual(["pending", false]);
  facilitator.mend();
  const fresh = await payer.order(stranger, "echo");

  expect([(await fresh.send()).said, (await fresh.send()).said]).toEqual(["hello", "hello"]);
  expect(fixture.runs()).toHaveLength(1);
  const { signature } = payment.payload;
  expect(facilitator.asked("settle").filter(({ body }) => !body.includes(signature))).toEqual([]);
  await expectReceived(PRICE);
});

test("a payer who spent their last cent on a pending payment collects with a fresh authorization", async () => {
  const { stranger, payer, payment, fixture, expectReceived } = await leftPending({ balance: PRICE });
  await payer.submit(payment.payload);

  expect(await payer.balance()).toBe(0);
  expect((await payer.buy(stranger, "echo")).said).toBe("hello");
  expect(fixture.runs()).toHaveLength(1);
  await expectReceived(PRICE);
});

test("an uncollected result goes to no other wallet, even one that claims the payer's address", async () => {
  const { stranger, payer, payment, newPayer, reconciled, fixture } = await leftPending({ balance: PRICE });
  await payer.submit(payment.payload);
  await reconciled("settled");
  const other = await newPayer();

  expect((await (await other.order(stranger, "echo", {}, { from: payer.address })).send()).status).toBe(402);
  expect(refusalOf(await other.buy(stranger, "echo"))).toBe("pending");
  expect(fixture.runs()).toHaveLength(2);
});

test("the rail cannot be removed while a payment is pending", async () => {
  const { tollbar, facilitator, reconciled } = await leftPending();
  expect(await tollbar.attempt("rail", "remove", "wallet")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("still pending"),
  });

  facilitator.mend();
  await reconciled("settled");
  await tollbar.run("rail", "remove", "wallet");
});

describe("the reconciler", () => {
  test("finds by itself a payment that reached the chain, and the feed says so", async () => {
    const { tollbar, payer, payment, settlements, expectReceived } = await leftPending();
    const transaction = await payer.submit(payment.payload);
    await until("it is settled", async () => (await settlements())[0]?.state === "settled");

    expect((await tollbar.feed()).at(-1)).toMatchObject({ outcome: "paid", wallet: { transaction } });
    await expectReceived(PRICE);
  });

  test("settles an unused authorization once the facilitator is back", async () => {
    const { facilitator, reconciled, send, expectReceived } = await leftPending();
    facilitator.mend();
    await reconciled("settled");

    await expectReceived(PRICE);
    expect((await send()).said).toBe("hello");
  });

  test("waits while the node is down, then finds a payment more than 500 blocks back", async () => {
    const { chain, node, payer, payment, settlements, reconciled, expectReceived } = await leftPending();
    node.isDown = true;
    const transaction = await payer.submit(payment.payload);
    await chain.client.mine({ blocks: 600, interval: 2 });
    expect(await settlements("--check")).toMatchObject([{ state: "pending" }]);
    node.isDown = false;

    expect(await reconciled("settled")).toMatchObject({ wallet: { transaction } });
    await expectReceived(PRICE);
  });

  type Pending = Awaited<ReturnType<typeof leftPending>>;
  const reuseNonce = async ({ payer, payment }: Pending) =>
    payer.submit(await payer.authorize({ ...payment.payload.authorization, to: newAddress() }));

  test.for<[string, RegExp, (pending: Pending) => Promise<unknown>]>([
    ["expired", /expired/, ({ chain }) => chain.advance(HOUR)],
    ["was cancelled", /cancelled/, ({ payer, payment }) => payer.cancel(payment.payload.authorization.nonce)],
    ["lost its nonce to another transfer", /cancelled/, reuseNonce],
  ])("gives up an authorization that %s, and withholds the result", async ([, note, end]) => {
    const pending = await leftPending();
    await end(pending);

    expect((await pending.reconciled("rejected")).note).toMatch(note);
    expect(refusalOf(await pending.send())).toBe("rejected");
    await pending.expectReceived(0);
  });

  test("does not count a smaller transfer to the seller under the same nonce", async () => {
    const { payer, payment, tollbar, reconciled } = await leftPending();
    await payer.submit(await payer.authorize({ ...payment.payload.authorization, value: "1" }));
    await reconciled("rejected");

    expect(await tollbar.earnings()).toMatchObject({ received_micros: 0, pending_micros: 0 });
  });

  test("records a rejected payment that lands later, and its result can be collected", async () => {
    const { stranger, payer, facilitator, reconciled, expectReceived } = await openWalletShop();
    facilitator.fail("settle", refusing("invalid_exact_evm_insufficient_balance"));
    const { payment, send } = await payer.order(stranger, "echo");
    expect(refusalOf(await send())).toBe("rejected");
    await payer.submit(payment.payload);
    await reconciled("settled");

    expect((await send()).said).toBe("hello");
    await expectReceived(PRICE);
    facilitator.mend();
    expect((await payer.buy(stranger, "echo")).said).toBe("hello");
  });
});
