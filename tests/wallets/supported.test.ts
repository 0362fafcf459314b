// What a facilitator's /supported says beyond the scheme and the network.

import { expect, test } from "vitest";
import { Clock, MINUTE } from "../support/clock";
import { submit } from "../support/http";
import { PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { NETWORK } from "./support/chain";
import { base64, refusalOf } from "./support/payment";
import { DOLLAR, openWalletShop, startWalletWorld } from "./support/rail";

function listing(...extras: object[]) {
  const kinds = extras.map((extra) => ({ x402Version: 2, scheme: "exact", network: NETWORK, extra }));
  return async () => ({ status: 200, json: { kinds, extensions: [], signers: {} } });
}

test("a facilitator that takes only Permit2 is refused, and one that also takes EIP-3009 is not", async () => {
  const { facilitator, addRail } = await startWalletWorld();
  const tollbar = Tollbar.forTest();
  facilitator.fail("supported", listing({ assetTransferMethod: "permit2" }));
  expect(await addRail(tollbar).ended).toMatchObject({ code: 1, stderr: expect.stringContaining("EIP-3009") });

  facilitator.fail("supported", listing({ assetTransferMethod: "permit2" }, { assetTransferMethod: "eip3009" }));
  await addRail(tollbar).output();
});

test("a call below the facilitator's minimum is not offered to wallets, which can still buy credit for it", async () => {
  const { tollbar, stranger, payer, facilitator, fixture, addRail, newProspect } = await openWalletShop();
  const signedBefore = await payer.order(stranger, "echo");
  facilitator.fail("supported", listing({ minPaymentAmountAtomic: `${2 * PRICE}` }));
  expect(await addRail(tollbar).output()).toContain("$0.02");
  await tollbar.run("price", "set", "shop", "unique", "0.02");
  const { stdout, stderr } = await tollbar.attempt("price", "set", "shop", "echo", "0.01");
  expect(stdout + stderr).toContain("nothing below $0.02");
  await tollbar.restart();

  expect((await stranger.call("echo")).headers).not.toHaveProperty("payment-required");
  expect((await signedBefore.send()).text).toContain("nothing below $0.02");
  expect(fixture.runs()).toEqual([]);
  expect((await payer.buy(stranger, "unique")).receipt?.charged_micros).toBe(2 * PRICE);

  const prospect = await newProspect();
  const payment = await payer.sign(await submit(prospect.paymentUrl, {}));
  await submit(prospect.paymentUrl, {}, { "payment-signature": base64(payment) });
  expect((await prospect.call("echo")).receipt?.balance_micros).toBe(DOLLAR - PRICE);
});

test("a facilitator that drops EIP-3009 later stops wallet sales, until it lists it again", async () => {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const { stranger, payer, facilitator } = await openWalletShop({ tollbar });
  payer.clock = clock;
  facilitator.fail("supported", listing({ assetTransferMethod: "permit2" }));
  clock.advance(11 * MINUTE);
  await tollbar.run("settlements", "--check");
  expect((await stranger.call("echo")).headers).not.toHaveProperty("payment-required");
  expect(await tollbar.run("status")).toContain("EIP-3009");

  facilitator.mend();
  await tollbar.run("settlements", "--check");
  expect(refusalOf(await payer.buy(stranger, "echo"))).toBeUndefined();
});
