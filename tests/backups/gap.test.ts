// What happened between a backup and its restore must strand no paid credit.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { IssuedKey } from "../../ui/src/api/generated";
import { AS_JSON, bearer, begin, cookieFrom, read } from "../stripe/support/pages";
import { stripeShop } from "../stripe/support/shop";
import { submit } from "../support/http";
import { Program } from "../support/program";
import { altered, Provider, refundOf } from "../support/provider";
import { openShop, PRICE, type Shop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { base64, refusalOf } from "../wallets/support/payment";
import { DOLLAR, openWalletShop, type WalletShop } from "../wallets/support/rail";
import { backUp, damageTable, restore, testLedger } from "./support";

const HARMS = {
  "damaged in its entries": (ledger: string) => damageTable(ledger, "entries"),
  "damaged in its calls": (ledger: string) => damageTable(ledger, "calls"),
  "damaged in its keys": (ledger: string) => damageTable(ledger, "keys"),
  "damaged in its buyers": (ledger: string) => damageTable(ledger, "buyers"),
  "damaged in its payments": (ledger: string) => damageTable(ledger, "payments"),
  "damaged in its settlements": (ledger: string) => damageTable(ledger, "settlements"),
  "cut short": (ledger: string) => writeFileSync(ledger, readFileSync(ledger).subarray(0, -4096)),
  overwritten: (ledger: string) => writeFileSync(ledger, Buffer.alloc(8192, "junk")),
  gone: (ledger: string) => rmSync(ledger),
};
type Harm = keyof typeof HARMS;

/** Ends Tollbar, harms its ledger, restores the backup and sells again. Gives what the owner was told. */
async function restoreAfter(harm: Harm, tollbar: Tollbar, path: string): Promise<string> {
  await tollbar.owner.end("SIGTERM");
  await HARMS[harm](testLedger(tollbar));
  const { pause } = await restore(tollbar, path);
  await tollbar.serve();
  await tollbar.run("resume");
  await tollbar.run("audit");
  return pause?.explanation ?? "";
}

function accounts({ tollbar, stranger }: Pick<Shop, "tollbar" | "stranger">) {
  const url = `${tollbar.origin}/account`;
  return {
    url,
    replace: async (key: string): Promise<string> =>
      JSON.parse((await submit(url, { action: "new_key" }, { ...AS_JSON, ...bearer(key) })).text).key,
    /** Buys a call, and gives the balance that the key had before it, or else the refusal's status. */
    async reach(key: string): Promise<number> {
      const { receipt, status } = await stranger.withKey(key).call("unique");
      return receipt?.balance_micros === undefined ? status : receipt.balance_micros + PRICE;
    },
  };
}

/** A buyer has paid $48, and then the backup was made. */
async function backedUpShop() {
  const shop = await openShop();
  const [provider, buyer] = [await Provider.connect(shop.tollbar), await shop.newProspect()];
  await provider.pay(buyer.paymentUrl, "48");
  const { path } = await backUp(shop.tollbar);
  return { ...shop, ...accounts(shop), provider, old: buyer.key, path };
}

test.for<Harm>([
  "damaged in its entries",
  "damaged in its keys",
  "damaged in its buyers",
  "cut short",
  "overwritten",
  "gone",
])("a key that was replaced after the backup reaches its credit when the ledger is %s", async (harm) => {
  const { tollbar, path, old, replace, reach } = await backedUpShop();
  const key = await replace(old);
  await restoreAfter(harm, tollbar, path);

  expect([await reach(key), await reach(old)]).toEqual([48 * DOLLAR, 401]);
  await tollbar.restart();
  expect([await reach(key), await reach(old)]).toEqual([48 * DOLLAR - PRICE, 401]);
  await tollbar.run("audit");
});

test("the owner is told that old keys work only when they do", async () => {
  const { tollbar, path, old, replace, reach } = await backedUpShop();
  await replace(old);

  expect(await restoreAfter("damaged in its entries", tollbar, path)).toMatch(/Keys: 1\..*Keys are as they last were/);
  expect(await reach(old)).toBe(401);
  expect(await restoreAfter("gone", tollbar, path)).toContain("until then the old key may work");
  expect(await reach(old)).toBe(48 * DOLLAR);
});

test("a forgotten key is put back however it arrives", async () => {
  const { tollbar, stranger, path, old, url, replace } = await backedUpShop();
  const key = await replace(old);

  await restoreAfter("gone", tollbar, path);
  expect((await stranger.call("echo", { payment_key: key })).receipt?.balance_micros).toBe(48 * DOLLAR - PRICE);
  await restoreAfter("gone", tollbar, path);
  expect(await read(url, bearer(key))).toMatchObject({ balance_micros: 48 * DOLLAR });
  await restoreAfter("gone", tollbar, path);
  const cookie = cookieFrom(await submit(url, { action: "sign_in", key }));
  expect(await read(url, cookie)).toMatchObject({ balance_micros: 48 * DOLLAR });
});

test("the last replacement wins over keys that leaked, even if they are replaced again after the restore", async () => {
  const { tollbar, path, old, replace, reach } = await backedUpShop();
  const skipped = await replace(old);
  const leaked = await replace(skipped);
  const last = await replace(leaked);
  await restoreAfter("gone", tollbar, path);
  const stolen = await replace(leaked);

  expect(await reach(last)).toBe(48 * DOLLAR);
  expect(await Promise.all([old, leaked, stolen, skipped].map(reach))).toEqual([401, 401, 401, 402]);
});

test("a new key that was shown and never confirmed takes nothing from the one that was", async () => {
  const { tollbar, path, old, url, replace, reach } = await backedUpShop();
  const page = await submit(url, { action: "new_key" }, bearer(old));
  const [shown = ""] = page.text.match(/tb_test_\w+/) ?? [];
  expect(await reach(shown)).toBe(402);
  const confirmed = await replace(old);
  await restoreAfter("damaged in its entries", tollbar, path);

  expect([await reach(shown), await reach(confirmed)]).toEqual([402, 48 * DOLLAR]);
});

test("a replacement does not undo the owner's revocation of its line", async () => {
  const { tollbar, newBuyer, replace, reach } = await backedUpShop();
  const { issued } = await newBuyer();
  const { path } = await backUp(tollbar);
  const key = await replace(issued.key);
  await restoreAfter("gone", tollbar, path);
  await tollbar.run("key", "revoke", issued.key_id);

  expect([await reach(key), await reach(issued.key)]).toEqual([402, 401]);
});

test.for<Harm>(["damaged in its calls", "gone"])(
  "a key that the owner rotated keeps its credit and its private server when the ledger is %s",
  async (harm) => {
    const shop = await openShop();
    const [{ tollbar, stranger }, { reach }] = [shop, accounts(shop)];
    await tollbar.run("server", "set", "shop", "--private", "yes");
    const { issued } = await shop.newBuyer("3", "--server", "shop");
    const { path } = await backUp(tollbar);
    const { key } = await tollbar.json<IssuedKey>("key", "rotate", issued.key_id);
    await restoreAfter(harm, tollbar, path);

    // A client opens a session before it calls anything.
    const session = await stranger.withKey(key).session();
    expect((await session.call("echo")).receipt?.balance_micros).toBe(3 * DOLLAR - PRICE);
    expect(await reach(issued.key)).toBe(401);
  },
);

test("payments that are sent again join the credit, whichever key they were for, and can be refunded", async () => {
  const { tollbar, stranger, provider, path, old, replace, reach, newProspect } = await backedUpShop();
  const key = await replace(old);
  await tollbar.run("price", "set", "shop", "echo", "100");
  const topUp = await provider.pay((await stranger.withKey(key).call("echo")).offer.payment_url, "100");
  const newcomer = await newProspect();
  const firstPayment = await provider.pay(newcomer.paymentUrl, "100");
  const newcomersKey = await replace(newcomer.key);
  await restoreAfter("gone", tollbar, path);
  expect(await reach(newcomersKey)).toBe(402);
  await provider.report(topUp);
  await provider.report(firstPayment);

  expect([await reach(key), await reach(newcomersKey)]).toEqual([148 * DOLLAR, 100 * DOLLAR]);
  await provider.report(refundOf(topUp, 100 * DOLLAR));
  await tollbar.restart();
  expect(await reach(key)).toBe(48 * DOLLAR - PRICE);
  await tollbar.run("audit");
});

test.for<Harm>(["damaged in its entries", "gone"])(
  "a key from a recovery code reaches its credit when the ledger is %s",
  async (harm) => {
    const shop = await stripeShop();
    const [{ tollbar, stripe }, { url, reach }, agent] = [shop, accounts(shop), await shop.newProspect()];
    const { session, returnUrl, cookie } = await begin(stripe, agent.paymentUrl);
    stripe.pay(session);
    await stripe.flush();
    const { recovery_code: code } = await read(returnUrl, cookie);
    const { path } = await backUp(tollbar);
    const recover = async () => JSON.parse((await submit(url, { action: "recover", code }, AS_JSON)).text).key;
    const key = await recover();
    await restoreAfter(harm, tollbar, path);

    expect([await reach(key), await reach(agent.key), await recover()]).toEqual([5 * DOLLAR, 402, key]);
    await tollbar.run("audit");
  },
);

test("buyers who came after the backup, and what the owner did, are taken over from a damaged ledger", async () => {
  const { tollbar, provider, path, replace, reach, newProspect, newBuyer } = await backedUpShop();
  const [replacing, underpaying] = [await newProspect(), await newProspect()];
  await provider.pay(replacing.paymentUrl);
  const replacement = await replace(replacing.key);
  await provider.report(altered(await provider.collect(underpaying.paymentUrl), { amount_micros: 4 * DOLLAR }));
  await tollbar.run("payment", "accept", "3");
  const [gifted, revoked, blocked] = [await newBuyer("2"), await newBuyer(), await newBuyer()];
  await tollbar.run("key", "revoke", revoked.issued.key_id);
  await tollbar.run("buyer", "block", blocked.issued.buyer);
  const keys = [replacement, replacing.key, underpaying.key, ...[gifted, revoked, blocked].map((it) => it.issued.key)];

  // The second time, what was taken over is in the damaged ledger, and still counts once.
  for (const _ of ["first", "second"]) {
    await restoreAfter("damaged in its calls", tollbar, path);
    expect(await Promise.all(keys.map(reach))).toEqual([5 * DOLLAR, 401, 4 * DOLLAR, 2 * DOLLAR, 401, 403]);
    expect(await tollbar.earnings()).toMatchObject({ received_micros: 57 * DOLLAR });
  }
});

test("an older ledger in the folder undoes no rotation or block that the backup has", async () => {
  const [source, stale] = [Tollbar.forTest(), Tollbar.forTest()];
  const { buyer, key_id } = await source.createKey("ada", "--credit", "3");
  await restore(stale, (await backUp(source)).path);
  const rotated = await source.json<IssuedKey>("key", "rotate", key_id);
  await source.run("buyer", "block", buyer);
  const { pause } = await restore(stale, (await backUp(source)).path);

  const keys = [
    { key_id, revoked: true },
    { key_id: rotated.key_id, revoked: false },
  ];
  expect(await stale.buyer(buyer)).toMatchObject({ blocked: true, keys, balance_micros: 3 * DOLLAR });
  expect(pause?.explanation).not.toContain("Keys are as they last were");
});

test("rows that make no sense in a damaged ledger do not stop the restore", async () => {
  const shop = await openWalletShop();
  const [{ tollbar }, { reach }, buyer] = [shop, accounts(shop), await shop.newProspect()];
  await topUp(shop, buyer.paymentUrl);
  const { path } = await backUp(tollbar);
  await tollbar.owner.end("SIGTERM");
  // The settlement now looks new, though its authorization is in the backup.
  await new Program("sqlite3", [testLedger(tollbar), "UPDATE settlements SET at_ms = at_ms + 1"]).output();
  await restoreAfter("damaged in its entries", tollbar, path);

  expect(await reach(buyer.key)).toBe(DOLLAR);
});

async function topUp({ payer }: WalletShop, paymentUrl: string) {
  const header = { "payment-signature": base64(await payer.sign(await submit(paymentUrl, {}))) };
  const pay = async () => JSON.parse((await submit(paymentUrl, {}, header)).text).status;
  return { status: await pay(), pay };
}

test.for<Harm>(["damaged in its entries", "damaged in its payments", "damaged in its settlements"])(
  "credit that a wallet bought after the backup is there once when the ledger is %s",
  async (harm) => {
    const shop = await openWalletShop();
    const [{ tollbar }, { reach }, buyer] = [shop, accounts(shop), await shop.newProspect()];
    await topUp(shop, buyer.paymentUrl);
    const { path } = await backUp(tollbar);
    const newcomer = await shop.newProspect();
    await topUp(shop, newcomer.paymentUrl);

    expect(await restoreAfter(harm, tollbar, path)).toContain("from the replaced test ledger: 1.");
    await restoreAfter("damaged in its entries", tollbar, path);
    expect([await reach(buyer.key), await reach(newcomer.key)]).toEqual([DOLLAR, DOLLAR]);
    await shop.expectReceived(2 * DOLLAR);
  },
);

test("wallet payments that were pending when the ledger was damaged are followed to their end", async () => {
  const shop = await openWalletShop();
  const [{ tollbar, stranger, payer, facilitator }, buyer] = [shop, await shop.newProspect()];
  const { path } = await backUp(tollbar);
  await payer.buy(stranger);
  facilitator.fail("settle", "answers 500");
  const [credit, call] = [await topUp(shop, buyer.paymentUrl), await payer.order(stranger, "echo")];
  expect([credit.status, refusalOf(await call.send())]).toEqual(["pending", "pending"]);
  await restoreAfter("damaged in its entries", tollbar, path);
  facilitator.mend();

  expect([await credit.pay(), (await call.send()).said]).toEqual(["credited", "hello"]);
  await shop.expectReceived(DOLLAR + 2 * PRICE);
  expect(await restoreAfter("gone", tollbar, path)).toContain("wallets bought in the gap may be missing");
});

test("a wallet's call that is salvaged from a damaged ledger is not charged again under its idempotency key", async () => {
  const { tollbar, stranger, payer, expectReceived } = await openWalletShop();
  const { path } = await backUp(tollbar);
  const ordering = stranger.with({ "idempotency-key": "order-1" });
  await payer.buy(ordering, "echo");
  await restoreAfter("damaged in its entries", tollbar, path);

  const { said, receipt } = await payer.buy(ordering, "echo");
  expect([said, receipt?.charged_micros]).toEqual(["hello", 0]);
  await expectReceived(PRICE);
});
