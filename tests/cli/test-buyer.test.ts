import { expect, test } from "vitest";
import type { BuyerView, Trial } from "../../ui/src/api/generated";
import { serveAtNoon } from "../support/gateway";
import { addShop, PRICE } from "../support/shop";
import { times } from "../support/times";

async function shop(...flags: string[]) {
  const opened = await addShop((await serveAtNoon()).tollbar, "shop", flags);
  const tryOut = (tool = "echo") => opened.tollbar.json<Trial>("try", "shop", tool);
  return {
    ...opened,
    tryOut,
    buyers: (...mode: string[]) => opened.tollbar.json<BuyerView[]>("buyer", "list", ...mode),
  };
}

test("five trials of a live server are one test buyer, who is left with no credit", async () => {
  const { tollbar, tryOut, buyers } = await shop();
  await tollbar.run("server", "mode", "shop", "live");
  await tollbar.attempt("try", "shop", "fail");
  const trials = await times(5, () => tryOut());

  expect(trials.map(({ charged_micros }) => charged_micros)).toEqual(Array(5).fill(PRICE));
  expect(await buyers("--live")).toMatchObject([{ label: "Test buyer", balance_micros: 0, keys: [{}] }]);
  expect(await tollbar.earnings("--live")).toMatchObject({ earned_micros: 0, received_micros: 0 });
});

test("every trial in test mode meets the 402 and pays, as the same buyer and outside all allowances", async () => {
  const { tollbar, stranger, tryOut, buyers } = await shop("--stranger-calls-per-day", "1", "--free-cost-cap", "0.002");
  await tollbar.run("price", "set", "shop", "echo", "0.01", "--free-per-day", "1", "--cost", "0.001");
  await tollbar.run("price", "set", "shop", "unique", "free", "--cost", "0.001");
  const trials = await times(3, () => tryOut());
  await tollbar.restart();
  trials.push(await tryOut());
  await times(3, () => tryOut("unique"));

  const wholeSale = ["call", "offer", "pay", "webhook", "retry"];
  expect(trials.map(({ steps }) => steps.map(({ kind }) => kind))).toEqual(Array(4).fill(wholeSale));
  expect(await buyers()).toHaveLength(1);
  expect((await stranger.call("echo")).said).toBe("hello");
  await tollbar.run("audit");
});

test("the test buyer reaches a private server, also after its key was revoked", async () => {
  const { tollbar, tryOut, buyers } = await shop("--private");
  await tryOut();
  await tollbar.run("key", "revoke", (await buyers())[0]?.keys[0]?.key_id ?? "");

  expect((await tryOut()).succeeded).toBe(true);
  expect(await buyers()).toHaveLength(1);
});
