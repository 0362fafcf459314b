import { expect, test } from "vitest";
import { formatShare } from "./count";
import { shortenId } from "./id";
import { indentJson } from "./json";
import { formatMoney, formatMoneyIn } from "./money";
import { formatSpan } from "./time";

test.each([
  [0, "$0.00"],
  [1, "$0.000001"],
  [2_000, "$0.002"],
  [290_000, "$0.29"],
  [100_000_000, "$100.00"],
  [1_048_400_000, "$1,048.40"],
  [-1_500_000, "−$1.50"],
  [Number.MAX_SAFE_INTEGER, "$9,007,199,254.740991"],
])("%d millionths read as %s", (micros, shown) => {
  expect(formatMoney(micros)).toBe(shown);
});

test("a share is never above the whole, nor zero when there is some", () => {
  expect([formatShare(1, 4), formatShare(3, 2), formatShare(1, 900), formatShare(0, 0)]).toEqual([
    "25%",
    "100%",
    "<1%",
    "–",
  ]);
});

test("a span is given in its two largest units", () => {
  expect([59_000, 300_000, 7_800_000, 273_600_000].map(formatSpan)).toEqual([
    "under a minute",
    "5 min",
    "2 h 10 min",
    "3 d 4 h",
  ]);
});

test("indented JSON keeps its strings as they are", () => {
  const value = { text: 'a, "b": {c}\\', list: [1, { none: [] }], empty: {} };
  expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
});

test("an excerpt keeps its digits and may stop inside a string", () => {
  expect(indentJson('{"id":12345678901234567890,"a":"b, c')).toBe('{\n  "id": 12345678901234567890,\n  "a": "b, c');
});

test("ids are shortened, and labels are not", () => {
  expect([`0x7c1e${"0".repeat(32)}a94f`, "b_7f3a91c2aabbccdd", "b_team-of-researchers"].map(shortenId)).toEqual([
    "0x7c1e…a94f",
    "b_7f3a91c2",
    "b_team-of-researchers",
  ]);
});

test("only dollars get a dollar sign", () => {
  expect([formatMoneyIn("usd", 5_000_000), formatMoneyIn("eur", 5_000_000)]).toEqual(["$5.00", "5.00 EUR"]);
});
