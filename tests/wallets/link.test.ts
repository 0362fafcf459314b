import { expect, test } from "vitest";
import { submit } from "../support/http";
import { PRICE } from "../support/shop";
import { times } from "../support/times";
import { FETCH_WALLETS } from "./support/clients";
import { base64, isChallenge } from "./support/payment";
import { DOLLAR, openWalletShop } from "./support/rail";

test.for(FETCH_WALLETS)("$name buys credit at the link, and later calls settle nothing", async ({ fetchAs }) => {
  const { tollbar, payer, facilitator, newProspect, expectReceived } = await openWalletShop();
  const prospect = await newProspect();
  const paid = await fetchAs(payer)(prospect.paymentUrl, { method: "POST" });

  expect(await paid.json()).toMatchObject({ status: "credited", credited_micros: DOLLAR });
  await prospect.call("echo");
  expect((await prospect.call("echo")).receipt).toMatchObject({ balance_micros: DOLLAR - 2 * PRICE });
  expect(facilitator.asked("settle")).toHaveLength(1);
  expect(await tollbar.earnings()).toMatchObject({ earned_micros: 2 * PRICE });
  await expectReceived(DOLLAR);
});

test.for(FETCH_WALLETS)("$name is credited once when the answer to its payment was lost", async ({ fetchAs }) => {
  const { payer, facilitator, newProspect, expectReceived } = await openWalletShop();
  const prospect = await newProspect();
  const pay = () =>
    fetchAs(payer)(prospect.paymentUrl, { method: "POST", body: new URLSearchParams({ amount: "0.5" }) });
  facilitator.fail("settle", "does the work, then drops the connection");

  expect(await (await pay()).json()).toMatchObject({ status: "pending" });
  expect(await (await pay()).json()).toMatchObject({ status: "credited" });
  expect((await prospect.call("echo")).receipt).toMatchObject({ balance_micros: DOLLAR / 2 - PRICE });
  await expectReceived(DOLLAR / 2);
});

test("a payment at the link credits once however often it is sent, and only that link and amount", async () => {
  const { payer, newProspect, expectReceived } = await openWalletShop();
  const [prospect, other] = [await newProspect(), await newProspect()];
  const header = { "payment-signature": base64(await payer.sign(await submit(prospect.paymentUrl, { amount: "1" }))) };

  expect((await submit(prospect.paymentUrl, { amount: "5" }, header)).status).toBe(402);
  expect((await submit(other.paymentUrl, { amount: "1" }, header)).status).toBe(402);
  const answers = await times(5, () => submit(prospect.paymentUrl, { amount: "1" }, header));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
  const reused = await submit(other.paymentUrl, { amount: "1" }, header);
  expect([reused.status, isChallenge(reused)]).toEqual([409, false]);
  expect((await other.call("echo")).status).toBe(402);
  await expectReceived(DOLLAR);
});

test("a buyer who has spent credit that came while pending can top up again", async () => {
  const [{ fetchAs }] = FETCH_WALLETS;
  const { payer, facilitator, tollbar, newProspect, reconciled, expectReceived } = await openWalletShop();
  await tollbar.run("price", "set", "shop", "echo", "1");
  const prospect = await newProspect();
  facilitator.fail("settle", "does the work, then answers 500");
  await fetchAs(payer)(prospect.paymentUrl, { method: "POST" });
  facilitator.mend();
  await reconciled("settled");
  expect((await prospect.call("echo")).receipt).toMatchObject({ balance_micros: 0 });

  const again = await fetchAs(payer)((await prospect.call("echo")).offer.payment_url, { method: "POST" });
  expect(await again.json()).toMatchObject({ status: "credited", credited_micros: DOLLAR });
  expect((await prospect.call("echo")).said).toBe("hello");
  await expectReceived(2 * DOLLAR);
});

test("a pending payment at the link is still answered after its tool is hidden", async () => {
  const { tollbar, payer, facilitator, newProspect, expectReceived } = await openWalletShop();
  const { paymentUrl } = await newProspect();
  const header = { "payment-signature": base64(await payer.sign(await submit(paymentUrl, {}))) };
  facilitator.fail("settle", "does the work, then answers 500");
  expect((await submit(paymentUrl, {}, header)).text).toContain("pending");
  await tollbar.run("price", "set", "shop", "echo", "hidden");

  expect((await submit(paymentUrl, {}, header)).text).toContain('"credited"');
  await expectReceived(DOLLAR);
});
