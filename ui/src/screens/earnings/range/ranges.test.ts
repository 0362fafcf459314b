import { expect, test } from "vitest";
import { months, nameOf } from "./ranges";

test("months run from their first day to their last, back across a leap day and the new year", () => {
  expect(months(new Date(2028, 2, 31)).slice(1, 4)).toEqual([
    { label: "February 2028", range: { from: "2028-02-01", to: "2028-02-29" } },
    { label: "January 2028", range: { from: "2028-01-01", to: "2028-01-31" } },
    { label: "December 2027", range: { from: "2027-12-01", to: "2027-12-31" } },
  ]);
});

test("yesterday loses its name at midnight", () => {
  const range = { from: "2026-12-31", to: "2026-12-31" };
  expect(nameOf(range, new Date(2027, 0, 1, 23, 59))).toBe("Yesterday");
  expect(nameOf(range, new Date(2027, 0, 2))).toBe("Custom");
});
