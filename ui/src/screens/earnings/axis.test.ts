import { expect, test } from "vitest";
import { axisTicks } from "./axis";

test("the scale ends on the first round mark at or above the highest bar", () => {
  expect(axisTicks(1)).toEqual([0, 1]);
  expect(axisTicks(2_000)).toEqual([0, 500, 1_000, 1_500, 2_000]);
  expect(axisTicks(51)).toEqual([0, 20, 40, 60]);
});

test("an empty chart still has a scale", () => {
  expect(axisTicks(0).at(-1)).toBe(1_000_000);
});
