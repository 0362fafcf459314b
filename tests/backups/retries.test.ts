// A backup holds no results, but it remembers what was paid for under an idempotency key.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openShop, PRICE } from "../support/shop";
import type { Tollbar } from "../support/tollbar";
import { paying } from "../wallets/support/payment";
import { openWalletShop } from "../wallets/support/rail";
import { backUp, takeOver } from "./support";

const ORDER = { "idempotency-key": "order-1" };

async function restoreElsewhere(tollbar: Tollbar, result = ""): Promise<Tollbar> {
  const { path } = await backUp(tollbar);
  expect(readFileSync(path).includes(result)).toBe(false);
  const { target } = await takeOver(tollbar, path);
  await target.run("resume");
  return target;
}

test("after a restore, a retry under an idempotency key runs once more and is not charged again", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const ordering = buyer.with(ORDER);
  const first = await ordering.call("unique");
  const target = await restoreElsewhere(tollbar, first.said);

  expect((await ordering.call("echo")).status).toBe(409);
  const [second, third] = await Promise.all([ordering.call("unique"), ordering.call("unique")]);
  expect(second.receipt).toEqual({ ...first.receipt, charged_micros: 0 });
  expect([third.said, third.receipt]).toEqual([second.said, second.receipt]);
  expect(fixture.runs()).toHaveLength(2);
  expect(await target.balance(buyer.issued.buyer)).toBe(1_000_000 - PRICE);
  await target.run("audit");
});

test("the same holds for a wallet, whose new authorization is not settled", async () => {
  const { tollbar, stranger, payer, fixture, chain, seller } = await openWalletShop();
  const first = await payer.buy(stranger.with(ORDER));
  const target = await restoreElsewhere(tollbar, first.said);

  const payment = await payer.sign(await stranger.call("unique"));
  const second = await paying(stranger.with(ORDER), payment).call("unique");
  expect(second.receipt).toEqual({ ...first.receipt, charged_micros: 0 });
  expect((await payer.buy(stranger.with(ORDER))).said).toBe(second.said);
  expect(fixture.runs()).toHaveLength(2);
  expect(await chain.balanceOf(seller)).toBe(PRICE);
  await target.run("audit");
});
