import { expect, test } from "vitest";
import { splitAmounts } from "./amounts";

test("a list is split at spaces, and commas within an amount are kept", () => {
  expect(splitAmounts(" 2,50  $5, $1,000.00,")).toEqual(["2,50", "$5", "$1,000.00"]);
  expect(splitAmounts(" ")).toEqual([]);
});
