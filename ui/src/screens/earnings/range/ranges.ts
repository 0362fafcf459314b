import { create } from "zustand";
import type { DateRange } from "../../../api/generated";
import { dayOf, formatMonth } from "../../../format/days";

export type NamedRange = { label: string; range: DateRange };
export type Days = { from: string; to: string };

export const CUSTOM = "Custom";
const MONTHS_LISTED = 12;

/** Outlives the screen, so that a look at the feed or at a buyer does not lose it. */
export const useRange = create<DateRange>(() => ({ last_days: 30 }));

export function presets(now: Date): NamedRange[] {
  const year = now.getFullYear();
  const yesterday = dayOf(new Date(year, now.getMonth(), now.getDate() - 1, 12));
  const wholeYear = (year: number) => ({ from: `${year}-01-01`, to: `${year}-12-31` });
  return [
    { label: "Today", range: { last_days: 1 } },
    { label: "Yesterday", range: { from: yesterday, to: yesterday } },
    ...[7, 30, 90, 365].map((last_days) => ({ label: `Last ${last_days} days`, range: { last_days } })),
    { label: "This year", range: wholeYear(year) },
    { label: "Last year", range: wholeYear(year - 1) },
    { label: "All time", range: {} },
  ];
}

/** Newest first. */
export function months(now: Date): NamedRange[] {
  const day = (monthsAgo: number, date: number) =>
    dayOf(new Date(now.getFullYear(), now.getMonth() - monthsAgo, date, 12));
  return Array.from({ length: MONTHS_LISTED }, (_, ago) => ({
    label: formatMonth(day(ago, 1)),
    range: { from: day(ago, 1), to: day(ago - 1, 0) },
  }));
}

/** Found afresh each time, so that "Yesterday" does not keep its name past midnight. */
export function nameOf({ from, to, last_days }: DateRange, now: Date): string {
  const named = [...presets(now), ...months(now)];
  const isSame = ({ range }: NamedRange) => range.from === from && range.to === to && range.last_days === last_days;
  return named.find(isSame)?.label ?? CUSTOM;
}
