import { expect, test } from "vitest";
import { formatDays, isDay } from "./days";

test("only days that exist are days", () => {
  expect(["2028-02-29", "1970-01-01"].filter(isDay)).toHaveLength(2);
  expect(["2027-02-29", "2027-13-01", "1969-12-31", "27-1-1", ""].filter(isDay)).toEqual([]);
});

test("a range names its years only where they could be mistaken", () => {
  expect(formatDays("2026-12-03", "2027-01-01", "2027-01-01")).toBe("Dec 3 – Jan 1");
  expect(formatDays("2027-01-01", "2027-01-01", "2027-01-01")).toBe("Jan 1");
  expect(formatDays("2026-01-01", "2027-01-01", "2027-01-01")).toBe("Jan 1, 2026 – Jan 1, 2027");
});
