import { expect, test } from "vitest";
import type { BuyerView } from "../../ui/src/api/generated";
import { addSearchShop, CENT } from "../support/search-shop";
import { isChallenge, paying } from "../wallets/support/payment";
import { openWalletShop } from "../wallets/support/rail";

test("a wallet pays a rule's price, and a light call's payment buys no heavy one", async () => {
  const { tollbar, payer, expectReceived } = await openWalletShop();
  const { setPrice, addRule, stranger, fixture } = await addSearchShop(tollbar);
  await setPrice("0.01", "--cost", "0.02");
  await addRule("0.05", "limit > 100");
  const light = await payer.order(stranger, "search", { limit: 5 });
  expect((await paying(stranger, light.payment).call("search", { limit: 500 })).status).toBe(402);
  const capped = await stranger.with({ "tollbar-max-price-micros": `${CENT}` }).call("search", { limit: 500 });
  expect([capped.status, isChallenge(capped)]).toEqual([412, false]);

  expect((await payer.buy(stranger, "search", { limit: 500 })).receipt?.charged_micros).toBe(5 * CENT);
  expect(fixture.runs()).toHaveLength(1);
  await expectReceived(5 * CENT);
  const [wallet] = await tollbar.json<BuyerView[]>("buyer", "list");
  expect((await tollbar.history(wallet?.id ?? "")).calls).toMatchObject([
    { paid_by: "x402", cost_micros: 2 * CENT, price_reason: expect.stringContaining("limit > 100") },
  ]);
});

test("a wallet that is blocked or at its daily cap is refused before its money moves", async () => {
  const { tollbar, stranger, payer, fixture, expectReceived } = await openWalletShop();
  await payer.buy(stranger);
  const [{ id = "", keys = [] } = {}] = await tollbar.json<BuyerView[]>("buyer", "list");
  expect(keys).toMatchObject([{ origin: "wallet" }]);
  await tollbar.refusal("key", "rotate", keys[0]?.key_id ?? "");

  await tollbar.run("buyer", "block", id);
  expect((await payer.buy(stranger)).status).toBe(403);
  await tollbar.run("buyer", "unblock", id);
  await tollbar.run("buyer", "set", id, "--daily-cap", "0.005");
  expect((await payer.buy(stranger)).status).toBe(429);
  expect(fixture.runs()).toHaveLength(1);
  await expectReceived(CENT);
});

test("a settlement names its renamed buyer, and marks its removed server", async () => {
  const { tollbar, stranger, payer } = await openWalletShop();
  await payer.buy(stranger);
  const [{ id }] = await tollbar.json<[BuyerView]>("buyer", "list");
  await tollbar.run("buyer", "set", id, "--label", "Acme");
  await tollbar.run("server", "remove", "shop");

  expect(await tollbar.json("settlements")).toMatchObject([
    { buyer_label: "Acme", sold: expect.stringMatching(/^shop \(removed \w{4}\)\/unique$/) },
  ]);
  expect(await tollbar.run("settlements")).toContain("(Acme)");
});
