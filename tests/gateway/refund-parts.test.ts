import { expect, test } from "vitest";
import type { PaymentView } from "../../ui/src/api/generated";
import { payWithPlayMoney } from "../support/checkout";
import { openShop } from "../support/shop";

/** A buyer who has paid $5 and spent $0.24 of it. */
async function partlySpent() {
  const { tollbar, newProspect } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "0.24");
  const buyer = await newProspect();
  await payWithPlayMoney(buyer.paymentUrl, "5");
  await buyer.call("echo");
  const refund = (...words: string[]) => tollbar.json<PaymentView>("payment", "refund", ...words);
  const unspent = async () => (await tollbar.json<PaymentView[]>("payment", "list")).map((own) => own.unspent_micros);
  return { tollbar, buyer, refund, unspent };
}

test("a payment that is partly spent is not refunded until the owner says how much", async () => {
  const { tollbar } = await partlySpent();

  expect(await tollbar.refusal("payment", "refund", "1")).toMatch(/spent \$0\.24.*--unspent refunds \$4\.76.*--all/s);
  expect(await tollbar.refusal("payment", "refund", "1", "--unspent", "--all")).toContain("cannot be used with");
  expect(await tollbar.earnings()).toMatchObject({ received_micros: 5_000_000, debt_micros: 0 });
});

test("--unspent leaves no debt, and --all then refunds what was spent", async () => {
  const { tollbar, refund } = await partlySpent();
  expect(await refund("1", "--unspent")).toMatchObject({ refunded_micros: 4_760_000, unspent_micros: 0 });
  expect(await tollbar.earnings()).toMatchObject({ earned_micros: 240_000, unspent_micros: 0, debt_micros: 0 });
  for (const flags of [[], ["--unspent"]]) {
    expect(await tollbar.refusal("payment", "refund", "1", ...flags)).toContain("nothing unspent");
  }

  expect(await refund("1", "--all")).toMatchObject({ refunded_micros: 5_000_000 });
  expect(await tollbar.earnings()).toMatchObject({ earned_micros: 0, debt_micros: 240_000 });
  await tollbar.run("audit");
});

test("credit is spent oldest first, so a later payment is wholly unspent, and a gift is never refunded", async () => {
  const { tollbar, buyer, refund, unspent } = await partlySpent();
  await payWithPlayMoney(buyer.paymentUrl, "2");
  const [payment] = await tollbar.json<PaymentView[]>("payment", "list");
  await tollbar.run("buyer", "credit", `${payment?.buyer}`, "1");
  expect(await unspent()).toEqual([2_000_000, 4_760_000]);

  expect(await refund("2")).toMatchObject({ refunded_micros: 2_000_000 });
  expect(await refund("1", "--unspent")).toMatchObject({ refunded_micros: 4_760_000 });
  expect(await tollbar.balance(`${payment?.buyer}`)).toBe(1_000_000);
});

test("a refund with a token is made once, by two commands at once and with Tollbar stopped", async () => {
  const { tollbar, refund } = await partlySpent();
  const once = () => refund("1", "--amount", "1", "--token", "order 17");
  await Promise.all([once(), once()]);
  await tollbar.owner.end("SIGTERM");

  expect(await once()).toMatchObject({ refunded_micros: 1_000_000 });
  expect(await tollbar.refusal("payment", "refund", "1", "--amount", "1", "--token", "")).toContain("empty");
});
