const clock = new Intl.DateTimeFormat("en-US", { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
const moment = new Intl.DateTimeFormat("en-US", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

/** `Jan 31, 14:32` */
export function formatMoment(atMs: number): string {
  return moment.format(atMs).replace(" at ", ", ");
}

/** `14:32:08` */
export function formatClock(atMs: number): string {
  return clock.format(atMs);
}

/** `2027-01-31` as `Jan 31`, whatever the time zone. */
export function formatDay(date: string): string {
  return calendar.format(new Date(date));
}

/** `5 min`, `2 h 10 min` or `3 d 4 h`. */
export function formatSpan(spanMs: number): string {
  const minutes = Math.floor(spanMs / 60_000);
  const hours = Math.floor(minutes / 60);
  if (minutes < 1) return "under a minute";
  if (hours < 1) return `${minutes} min`;
  if (hours < 24) return `${hours} h ${minutes % 60} min`;
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
}
