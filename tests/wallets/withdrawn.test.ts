import { expect, test } from "vitest";
import { catchUp } from "../support/catch-up";
import { PRICE } from "../support/shop";
import { paying } from "./support/payment";
import { openWalletShop } from "./support/rail";

test("a wallet that leaves while its payment is verified is not charged, and can use the same payment later", async () => {
  const { stranger, payer, facilitator, fixture, expectReceived } = await openWalletShop();
  const { payment, send } = await payer.order(stranger, "echo");
  const [verifying, leaving] = [facilitator.hold("verify", "before"), new AbortController()];
  const left = expect(paying(stranger, payment).call("echo", {}, { signal: leaving.signal })).rejects.toThrow();
  await verifying.reached();
  leaving.abort();
  await left;
  await catchUp(stranger);
  verifying.release();

  // The same authorization with another request waits for the first one's turn, and is then refused.
  await paying(stranger, payment).call("unique");
  expect(fixture.runs()).toEqual([]);
  await expectReceived(0);
  expect((await send()).receipt?.charged_micros).toBe(PRICE);
});
