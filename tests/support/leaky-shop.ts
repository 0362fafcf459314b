import { testsPath } from "./paths";
import { customersOf } from "./shop";
import { Tollbar } from "./tollbar";

/** It has characters that JSON and URLs escape, and each of its words gives it away. */
export const API_KEY = 'Zq81planted/Vw55"key+Jx27 é';
export const ANY_OF_THE_KEY = /Zq81|Vw55|Jx27|%5a%71|\\u005a\\u0071/i;

/** A running Tollbar with `fixtures/leaky.js` as `shop`. With a null price, nothing is on sale yet. */
export async function openLeakyShop(flags: string[] = [], price: string | null = "0.01") {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  const command = [process.execPath, testsPath("fixtures/leaky.js")];
  await tollbar.run("server", "add", "shop", "--env", `API_KEY=${API_KEY}`, ...flags, "--", ...command);
  if (price) await tollbar.run("price", "set", "shop", "--all", price);
  return { tollbar, ...customersOf(tollbar, "shop") };
}
