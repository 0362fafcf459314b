// Calendar days, written as `2027-01-31`.

import { formatDay } from "./time";

const months = new Intl.DateTimeFormat("en-US", { month: "long", year: "numeric", timeZone: "UTC" });

/** The day that this moment falls on, here. */
export function dayOf(moment: Date): string {
  return new Date(Date.UTC(moment.getFullYear(), moment.getMonth(), moment.getDate())).toISOString().slice(0, 10);
}

/** Noon of that day here, since daylight saving skips some midnights. */
export function noonOf(day: string): Date {
  return new Date(`${day}T12:00`);
}

/** Whether the day exists, in the years that reports cover. */
export function isDay(text: string): boolean {
  if (!/^(19[7-9]|2[01]\d)\d-\d\d-\d\d$/.test(text)) return false;
  const noon = noonOf(text);
  return !Number.isNaN(noon.getTime()) && dayOf(noon) === text;
}

/** `January 2027` */
export function formatMonth(day: string): string {
  return months.format(new Date(day));
}

/** `Dec 3 – Jan 1`, with years where they could be mistaken. */
export function formatDays(from: string, to: string, today = dayOf(new Date())): string {
  const yearAgo = `${Number(today.slice(0, 4)) - 1}${today.slice(4)}`;
  const isRecent = from > yearAgo && to.slice(0, 7) <= today.slice(0, 7);
  const written = (day: string) => (isRecent ? formatDay(day) : `${formatDay(day)}, ${day.slice(0, 4)}`);
  return from === to ? written(from) : `${written(from)} – ${written(to)}`;
}

/** This computer's zone, as `India Standard Time (GMT+5:30)`. */
export function timeZoneName(): string {
  const [name, offset] = (["long", "shortOffset"] as const).map(
    (timeZoneName) =>
      new Intl.DateTimeFormat("en-US", { timeZoneName }).formatToParts().find(({ type }) => type === "timeZoneName")
        ?.value,
  );
  return `${name} (${offset})`;
}
