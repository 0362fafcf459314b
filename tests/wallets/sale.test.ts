import { expect, test } from "vitest";
import { ANSWERS_ANYTHING, answersIn, FORM, NAME, nextRound } from "../protocol/questions";
import { openProtocolShop } from "../protocol/shop";
import type { Caller } from "../support/caller";
import { ERAS, REVISIONS, speaking } from "../support/revisions";
import { PRICE } from "../support/shop";
import { STATELESS } from "../support/stateless-caller";
import { times } from "../support/times";
import { NETWORK } from "./support/chain";
import { base64, isChallenge, type Payment, paying, refusalOf } from "./support/payment";
import { openWalletShop, startWalletWorld } from "./support/rail";

test("a wallet's payment moves the price, and the receipt and the feed name its transaction", async () => {
  const { tollbar, stranger, payer, chain, settlements, expectReceived } = await openWalletShop();
  const paid = await payer.buy(stranger, "echo");

  expect(paid.said).toBe("hello");
  expect(paid.receipt).toMatchObject({ charged_micros: PRICE });
  const proof = JSON.parse(atob(`${paid.headers["payment-response"]}`));
  expect(proof).toMatchObject({ success: true, payer: payer.address, network: NETWORK });
  expect(paid.result?._meta).toMatchObject({ "x402/payment-response": proof });
  expect((await chain.receipt(proof.transaction)).status).toBe("success");
  const wallet = { protocol: "x402", payer: payer.address, transaction: proof.transaction };
  expect((await tollbar.feed()).at(-1)).toMatchObject({ outcome: "paid", amount_micros: PRICE, wallet });
  expect(await settlements()).toMatchObject([{ state: "settled", sold: "shop/echo", wallet }]);
  await expectReceived(PRICE);
});

test("a payment in a header, in _meta, in both or as a base64 string works and is charged once", async () => {
  const { stranger, payer, fixture, facilitator, expectReceived } = await openWalletShop();
  const inMeta = (caller: Caller, payment: object | string) =>
    caller.call("echo", {}, { meta: { "x402/payment": payment } });
  const carriers = [
    (caller: Caller, payment: Payment) => paying(caller, payment).call("echo"),
    (caller: Caller, payment: Payment) => inMeta(caller, payment),
    (caller: Caller, payment: Payment) => inMeta(paying(caller, payment), payment),
    (caller: Caller, payment: Payment) => inMeta(caller, base64(payment)),
  ];

  for (const caller of [await stranger.session(), stranger.at(`${stranger.url}/402`)]) {
    for (const carry of carriers) {
      const paid = await carry(caller, await payer.sign(await stranger.call("echo")));
      expect(paid.said, paid.text).toBe("hello");
    }
  }
  expect([fixture.runs().length, facilitator.asked("settle").length]).toEqual([8, 8]);
  await expectReceived(8 * PRICE);
});

test.for([5, 20])("one authorization sent %i times at once, and again after a restart, runs once", async (count) => {
  const { tollbar, stranger, payer, fixture, settlements, expectReceived } = await openWalletShop();
  const { send } = await payer.order(stranger);
  const replies = await times(count, send);
  await tollbar.restart();
  replies.push(await send());

  expect(replies.map(({ status }) => status)).toEqual(replies.map(() => 200));
  expect(new Set(replies.map(({ said }) => said)).size).toBe(1);
  expect(fixture.runs()).toHaveLength(1);
  expect(await settlements()).toHaveLength(1);
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 1 });
  await expectReceived(PRICE);
});

test("the same request with a new authorization, after its result arrived, is a new sale", async () => {
  const { stranger, payer, expectReceived } = await openWalletShop();
  const [first, second] = [await payer.buy(stranger), await payer.buy(stranger)];

  expect(second.said).not.toBe(first.said);
  await expectReceived(2 * PRICE);
});

test("an authorization for a cheap tool is refused by a dear one, and is not consumed", async () => {
  const { tollbar, stranger, payer, fixture, expectReceived } = await openWalletShop();
  await tollbar.run("price", "set", "shop", "search", "5");
  const { payment, send } = await payer.order(stranger, "echo");

  expect((await paying(stranger, payment).call("search")).offer.price_micros).toBe(5_000_000);
  expect(fixture.runs()).toEqual([]);
  expect((await send()).said).toBe("hello");
  await expectReceived(PRICE);
});

test("a spent authorization with other arguments, or without its quote id, does not show the result", async () => {
  const { stranger, payer, fixture, expectReceived } = await openWalletShop();
  const { payment, send } = await payer.order(stranger);
  const { said } = await send();
  const { accepted: anotherQuote } = (await payer.order(stranger)).payment;
  const noQuote = { ...payment.accepted, extra: { name: "USDC", version: "2" } };

  for (const refused of [
    await paying(stranger, payment).call("unique", { text: "other" }),
    await paying(stranger, { ...payment, accepted: noQuote }).call("unique"),
    await paying(stranger, { ...payment, accepted: anotherQuote }).call("unique"),
  ]) {
    expect([refusalOf(refused), isChallenge(refused)]).toEqual(["spent", false]);
    expect(refused.text).not.toContain(said);
  }
  expect(fixture.runs()).toHaveLength(1);
  await expectReceived(PRICE);
});

test("a tool that fails after verification is never settled", async () => {
  const { stranger, payer, fixture, facilitator, expectReceived } = await openWalletShop();
  for (const tool of ["fail", "reject", "crash"]) expect((await payer.buy(stranger, tool)).receipt).toBeUndefined();

  expect(fixture.runs()).toHaveLength(3);
  expect(facilitator.asked("settle")).toEqual([]);
  await expectReceived(0);
});

test("a quote stands though the price changes before it is paid", async () => {
  const { tollbar, stranger, payer, expectReceived } = await openWalletShop();
  const { send } = await payer.order(stranger);
  await tollbar.run("price", "set", "shop", "unique", "0.50");

  expect((await send()).receipt).toMatchObject({ charged_micros: PRICE });
  await expectReceived(PRICE);
});

test("a call with both credit and a payment is charged to only one of them", async () => {
  const { stranger, payer, chain, seller, newBuyer } = await openWalletShop();
  const [buyer, { payment }] = await Promise.all([newBuyer(), payer.order(stranger, "echo")]);

  expect((await paying(buyer, payment).call("echo")).said).toBe("hello");
  expect((await buyer.callsCharged()) + (await chain.balanceOf(seller)) / PRICE).toBe(1);
});

test("a payment that comes with a call that has become free is never settled", async () => {
  const { tollbar, stranger, payer, expectReceived } = await openWalletShop();
  const { send } = await payer.order(stranger, "echo");
  await tollbar.run("price", "set", "shop", "echo", "free");

  expect((await send()).said).toBe("hello");
  await expectReceived(0);
});

test.for(REVISIONS)("a client of %s pays in _meta, and gets both receipts", async (revision) => {
  const { stranger, payer, expectReceived } = await openWalletShop();
  const client = await speaking(revision, stranger);
  const payment = await payer.sign(await client.call("echo"));
  const paid = await client.call("echo", {}, { meta: { "x402/payment": payment, progressToken: 1 } });

  expect([paid.said, paid.receipt?.charged_micros]).toEqual(["hello", PRICE]);
  expect(paid.result?._meta).toMatchObject({ "x402/payment-response": { success: true } });
  await expectReceived(PRICE);
});

test.for(ERAS)("a wallet pays once for a call in which a server of %s asks a question", async (revision) => {
  const [{ tollbar, stranger }, { chain, seller, addRail, newPayer }] = await Promise.all([
    openProtocolShop({ revision, flags: ["--isolation", "exclusive"] }),
    startWalletWorld(),
  ]);
  await addRail(tollbar).output();
  const [client, args] = [await speaking(STATELESS, stranger, ANSWERS_ANYTHING), { questions: [FORM] }];
  const asked = await (await newPayer()).buy(client, "ask", args);
  expect(await chain.balanceOf(seller)).toBe(0);

  expect(answersIn(await client.request("tools/call", nextRound(asked, args)))).toEqual([NAME]);
  expect(await chain.balanceOf(seller)).toBe(PRICE);
});

test("a wallet pays for a resource", async () => {
  const { stranger, payer, expectReceived } = await openWalletShop();
  const read = (caller: Caller) => caller.request("resources/read", { uri: "fixture://vault" });
  const paid = await read(paying(stranger, await payer.sign(await read(stranger))));

  expect(paid.result).toMatchObject({ contents: [{ text: "the vault's contents" }] });
  await expectReceived(PRICE);
});

test("on a per-buyer server each wallet keeps a process of its own", async () => {
  const shop = await openWalletShop({ flags: ["--isolation", "per-buyer"] });
  const { stranger, payer, fixture } = shop;
  const startsBefore = fixture.starts().length;
  const starts = [];
  for (const buyer of [payer, payer, await shop.newPayer()]) {
    expect((await buyer.buy(stranger, "echo")).said).toBe("hello");
    starts.push(fixture.starts().length - startsBefore);
  }

  expect(starts).toEqual([1, 1, 2]);
  await shop.expectReceived(3 * PRICE);
});

test("no credential or quote id reaches the server, and no quote id the facilitator", async () => {
  const { stranger, payer, fixture, facilitator } = await openWalletShop();
  const { payment } = await payer.order(stranger, "echo");
  const meta = { "x402/payment": payment, "org.paymentauth/credential": payment, "vendor/trace": "kept" };
  expect((await paying(stranger, payment).call("echo", {}, { meta })).said).toBe("hello");

  const quoteId = `${payment.accepted.extra.quoteId}`;
  const received = fixture.received().join();
  expect(received).toContain("vendor/trace");
  for (const secret of [quoteId, payment.payload.signature, "x402", "paymentauth"]) {
    expect(received).not.toContain(secret);
  }
  const asked = JSON.stringify(facilitator.questions);
  expect(asked).toContain(payment.payload.signature);
  expect(asked).not.toContain(quoteId);
});
