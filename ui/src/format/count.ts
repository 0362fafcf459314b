const counts = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const percents = new Intl.NumberFormat("en-US", { style: "percent", maximumFractionDigits: 0 });

/** Stands where there is no figure. */
export const NONE = "–";

export function formatCount(count: number): string {
  return counts.format(count);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** `part` of `whole`, from 0 to 1. A payment can follow a 402 from before the period, hence the cap. */
export function share(part: number, whole: number): number {
  return whole > 0 ? Math.min(Math.max(part / whole, 0), 1) : 0;
}

export function formatShare(part: number, whole: number): string {
  if (whole === 0) return NONE;
  const ratio = share(part, whole);
  return ratio > 0 && ratio < 0.01 ? "<1%" : percents.format(ratio);
}

const rates = new Intl.NumberFormat("en-US", { style: "percent", maximumFractionDigits: 1 });

/** A ratio as `2.5%`. One failure in a million is not `0%`, and one success is not `100%`. */
export function formatRate(ratio: number | null): string {
  if (ratio === null) return NONE;
  if (ratio > 0 && ratio < 0.001) return "<0.1%";
  return ratio > 0.999 && ratio < 1 ? ">99.9%" : rates.format(ratio);
}

/** `240 ms` or `1.5 s`. */
export function formatLatency(spanMs: number | null): string {
  if (spanMs === null) return NONE;
  return spanMs < 1000 ? `${formatCount(spanMs)} ms` : `${formatCount(spanMs / 1000)} s`;
}

/** `240 kB` or `1.5 MB`. */
export function formatBytes(bytes: number): string {
  if (bytes < 999_500) return `${formatCount(Math.max(Math.round(bytes / 1e3), 1))} kB`;
  return bytes < 1e9 ? `${formatCount(bytes / 1e6)} MB` : `${formatCount(bytes / 1e9)} GB`;
}
