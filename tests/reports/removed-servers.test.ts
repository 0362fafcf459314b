import { expect, test } from "vitest";
import { addShop, openShop } from "../support/shop";
import { ask, booksOf } from "./books";

/** Two calls to a server called `shop`, and then one to a new server of that name. */
async function replacedShop() {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer();
  for (let call = 0; call < 2; call++) await buyer.call("echo");
  const oldId = `${(await tollbar.server("shop"))?.id}`;
  await tollbar.run("server", "remove", "shop");
  await addShop(tollbar, "shop");
  await buyer.call("echo");
  return { tollbar, oldId, newId: (await tollbar.server("shop"))?.id, ...booksOf(tollbar) };
}

test("a name lists and exports the new server's calls, and an id the removed one's", async () => {
  const { tollbar, oldId, newId, json } = await replacedShop();
  const old = { server: "shop", server_id: oldId, server_removed: true };

  for (const list of [["calls"], ["export", "calls"]]) {
    expect(await tollbar.json(...list, "--server", "shop")).toMatchObject([
      { server_id: newId, server_removed: false },
    ]);
    expect(await tollbar.json(...list, "--server", oldId)).toMatchObject([old, old]);
  }
  expect((await json("statement")).map(({ name }) => name)).toEqual([
    null,
    `shop (removed ${oldId.slice(0, 4)})/echo`,
    "shop/echo",
  ]);
});

test("a removed server has its own marked row in each breakdown", async () => {
  const { tollbar, oldId, newId, report } = await replacedShop();
  const rows = [
    { server_id: oldId, server_removed: true, figures: { paid_calls: 2 } },
    { server_id: newId, server_removed: false, figures: { paid_calls: 1 } },
  ];

  expect(await report()).toMatchObject({ servers: rows, items: rows });
  expect(await tollbar.run("earnings", "--by", "server")).toMatch(
    new RegExp(`^shop \\(removed .*\\n^shop +\\$[^]*--server ${oldId}`, "m"),
  );
  expect(await tollbar.run("calls")).toMatch(/ shop\/echo .*\n.* shop \(removed \w{4}\)\/echo/);
});

test("the feed keeps a removed server's calls apart, and offers no replay of them on its namesake", async () => {
  const { tollbar, oldId } = await replacedShop();
  const filter = { server: oldId, outcome: null, search: "" };
  const query = { mode: "test", window_seconds: 120, after_seq: 0, limit: 10 } as const;
  const { rows, counts } = await ask(tollbar, "feed", { ...query, filter });

  expect([rows.map((row) => row.server_removed), counts.paid]).toEqual([[true, true], 2]);
  expect(await ask(tollbar, "feed_call", { mode: "test", id: rows[0]?.id ?? 0 })).toMatchObject({ curl: null });
  expect(await tollbar.run("feed", "--once")).toMatch(/shop \(removed \w{4}\)\/echo.*\n.* shop\/echo/);
});
