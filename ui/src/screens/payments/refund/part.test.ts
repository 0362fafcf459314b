import { expect, test } from "vitest";
import { readPart } from "./part";

const MOST = 5_000_000;

test.each([
  ["2", 2_000_000],
  [" $2.5 ", 2_500_000],
  ["2,50", 2_500_000],
  [".29", 290_000],
  ["5.", MOST],
])("%j is refunded exactly", (text, micros) => {
  expect(readPart(text, MOST)).toEqual({ micros });
});

test.each([
  ["", "dollars and cents"],
  [".", "dollars and cents"],
  ["-1", "dollars and cents"],
  ["1,000", "dollars and cents"],
  ["0.005", "dollars and cents"],
  ["0.00", "The least"],
  ["5.01", "Only $5.00"],
])("%j is refused", (text, reason) => {
  expect(readPart(text, MOST)).toEqual({ problem: expect.stringContaining(reason) });
});
