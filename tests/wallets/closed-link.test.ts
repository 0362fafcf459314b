import { expect, test } from "vitest";
import { submit } from "../support/http";
import { base64, isChallenge } from "./support/payment";
import { DOLLAR, openWalletShop } from "./support/rail";

test("a wallet buys no credit for a stopped server, and still hears of what it paid before", async () => {
  const { tollbar, payer, facilitator, newProspect, expectReceived } = await openWalletShop();
  const { paymentUrl } = await newProspect();
  const sign = async () => ({
    "payment-signature": base64(await payer.sign(await submit(paymentUrl, { amount: "1" }))),
  });
  const [paid, unsent] = [await sign(), await sign()];
  await submit(paymentUrl, { amount: "1" }, paid);
  await tollbar.run("server", "stop", "shop");

  for (const headers of [{}, unsent]) {
    const refused = await submit(paymentUrl, { amount: "1" }, headers);
    expect([refused.status, isChallenge(refused)]).toEqual([503, false]);
    expect(refused.text).toContain("not running");
  }
  expect(JSON.parse((await submit(paymentUrl, { amount: "1" }, paid)).text)).toMatchObject({ status: "credited" });
  expect(facilitator.asked("settle")).toHaveLength(1);
  await expectReceived(DOLLAR);
});
