import { expect, test } from "vitest";
import type { PriceEditView } from "../../ui/src/api/generated";
import { serveAtNoon, sharedGateway } from "../support/gateway";
import { addSearchShop, CENT, REFUSED } from "../support/search-shop";

const gateway = sharedGateway();

async function shopWithHistory(tollbar = gateway()) {
  const shop = await addSearchShop(tollbar);
  const history = (...item: string[]) => tollbar.json<PriceEditView[]>("price", "history", shop.name, ...item);
  const undo = (...id: string[]) => tollbar.run("price", "undo", shop.name, ...id);
  return { ...shop, history, undo };
}

test("many tools are set as one change, which one undo takes back", async () => {
  const { tollbar, name, stranger, history, undo } = await shopWithHistory();
  await tollbar.run("price", "set", name, "search", "browse", "0.03");
  expect(await stranger.toolNames()).toEqual(["browse", "search"]);
  expect((await history()).map(({ items }) => items.length)).toEqual([2]);

  await undo();
  expect(await stranger.toolNames()).toEqual([]);
});

test("a rule goes to all the named tools, or to none if one cannot take it", async () => {
  const { tollbar, name, item } = await shopWithHistory();
  await tollbar.run("price", "set", name, "--all", "0.01");
  const rule = ["0.05", "--when", "limit > 100"];
  expect(await tollbar.refusal("price", "set", name, "search", "ping", ...rule)).toMatch(/ping/);
  expect(await tollbar.refusal("price", "set", name, "search", "serach", "0.05")).toMatch(/serach/);
  expect(await item()).toMatchObject({ rules: 0, price: { price_micros: CENT } });

  await tollbar.run("price", "set", name, "search", "browse", ...rule);
  expect([await item(), await item("browse")]).toMatchObject([{ rules: 1 }, { rules: 1 }]);
});

test("the history tells each change in words, newest first, and leaves out what changed nothing", async () => {
  const { tollbar, name, setPrice, addRule, history } = await shopWithHistory();
  await setPrice("0.01");
  await setPrice("$.010");
  await addRule("0.05", "limit > 100");
  await tollbar.run("price", "set", name, "ping", "free");

  expect(await history()).toHaveLength(3);
  expect(await history("search")).toMatchObject([
    { can_undo: true, items: [{ before: "$0.01 per call.", after: "$0.01 per call; $0.05 when limit > 100." }] },
    { can_undo: false, items: [{ before: expect.stringMatching(/hidden/i), after: "$0.01 per call." }] },
  ]);
});

test("undoing again goes further back, also after a restart, until nothing is left", async () => {
  const { tollbar, name, setPrice, addRule, priceOf, history, undo } = await shopWithHistory(
    (await serveAtNoon()).tollbar,
  );
  await setPrice("0.01");
  await addRule("0.05", "limit > 100");
  await setPrice("0.50", "--when", "limit > 100");
  await tollbar.restart("SIGKILL");

  for (const price of [5 * CENT, CENT, REFUSED]) {
    await undo();
    expect(await priceOf('{"limit":500}')).toBe(price);
  }
  await tollbar.refusal("price", "undo", name);
  expect((await history()).map(({ undoes }) => undoes !== null)).toEqual([true, true, true, false, false, false]);
});

test("an earlier change can be undone by its id, unless its tools have changed since", async () => {
  const { tollbar, name, setPrice, priceOf, stranger, history, undo } = await shopWithHistory();
  await setPrice("0.01");
  await setPrice("0.02");
  await tollbar.run("price", "set", name, "ping", "0.07");
  const [, second, first] = await history();

  await tollbar.refusal("price", "undo", name, `${first?.id}`);
  await tollbar.refusal("price", "undo", name, "999");
  await undo(`${second?.id}`);
  expect([await priceOf("{}"), (await stranger.call("ping")).offer.price_micros]).toEqual([CENT, 7 * CENT]);
});
