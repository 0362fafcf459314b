import { expect, test } from "vitest";
import type { IssuedKey } from "../../ui/src/api/generated";
import { payWithPlayMoney } from "../support/checkout";
import { filesHolding } from "../support/data-folder";
import { serveAtNoon, sharedGateway } from "../support/gateway";
import { addSearchShop, CENT } from "../support/search-shop";

const gateway = sharedGateway();

async function shopAtACent(tollbar = gateway(), flags: string[] = []) {
  const shop = await addSearchShop(tollbar, { flags });
  await shop.setPrice("0.01");
  const callWith = (key?: string) => shop.stranger.withKey(key).call("search");
  return { ...shop, callWith, issue: (...words: string[]) => tollbar.json<IssuedKey>("key", ...words) };
}

test("an added key reaches the same balance, and revoking one leaves the other", async () => {
  const { tollbar, issue, callWith } = await shopAtACent();
  const first = await issue("create", "Night shift", "--credit", "1");
  const second = await issue("add", "Night shift");
  await callWith(first.key);
  await tollbar.run("key", "revoke", first.key_id);

  expect((await callWith(first.key)).status).toBe(401);
  expect((await callWith(second.key)).receipt?.balance_micros).toBe(98 * CENT);
  expect((await tollbar.buyer(first.buyer)).keys).toMatchObject([
    { key_id: first.key_id, origin: "owner", revoked: true },
    { key_id: second.key_id, origin: "owner", revoked: false },
  ]);
});

test("an added key has a scope of its own", async () => {
  const [open, closed] = [await shopAtACent(), await shopAtACent(gateway(), ["--private"])];
  const first = await open.issue("create", "Auditors", "--credit", "1");
  const second = await open.issue("add", first.buyer, "--server", closed.name);

  const replies = [open.callWith(first.key), closed.callWith(first.key), open.callWith(second.key)];
  expect((await Promise.all(replies)).map(({ status }) => status)).toEqual([200, 403, 403]);
  expect((await closed.callWith(second.key)).receipt?.balance_micros).toBe(98 * CENT);
});

test("a rotated key ends at once, and the new one has its balance, terms and scope, also after a kill", async () => {
  const { tollbar } = await serveAtNoon();
  const [{ name, issue, callWith }, other] = [await shopAtACent(tollbar, ["--private"]), await shopAtACent(tollbar)];
  const old = await issue("create", "Partner", "--credit", "1", "--discount", "50", "--server", name);
  const rotated = await issue("rotate", old.key_id);
  expect((await callWith(old.key)).status).toBe(401);
  await tollbar.restart("SIGKILL");

  expect((await callWith(old.key)).status).toBe(401);
  expect((await callWith(rotated.key)).receipt).toMatchObject({ charged_micros: 5000, balance_micros: 995_000 });
  expect((await other.callWith(rotated.key)).status).toBe(403);
  expect(filesHolding(tollbar, rotated.key)).toEqual([]);
});

test("a key that was bought can be rotated, and a revoked or unknown one cannot", async () => {
  const { tollbar, stranger, issue, callWith } = await shopAtACent();
  const { key, payment_url } = (await stranger.call("search")).offer;
  await payWithPlayMoney(payment_url, "1");
  await callWith(key);
  const [bought] = (await tollbar.buyer((await tollbar.feed()).at(-1)?.buyer_id ?? "")).keys;
  const rotated = await issue("rotate", bought?.key_id ?? "");

  expect(bought?.origin).toBe("checkout");
  expect((await callWith(rotated.key)).receipt?.balance_micros).toBe(98 * CENT);
  for (const id of [bought?.key_id ?? "", "no-such-key"]) await tollbar.refusal("key", "rotate", id);
  await tollbar.refusal("key", "add", "nobody");
});
