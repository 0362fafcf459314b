// What the chart can show.

import type { Bucket, EarningsReport, ItemFigures } from "../../../api/generated";
import { OUTCOMES } from "../../../components/Outcome";
import { formatCount, formatLatency, formatRate, plural } from "../../../format/count";
import { formatMoney } from "../../../format/money";
import { serverLabel } from "../../../format/server";
import { describeSales, errorRate, formatBound, meanMs } from "../figures";
import { NAMED_SERIES, seriesColor } from "../series";

export type Series = { label: string; color: string; item?: ItemFigures; value: (bucket: Bucket) => number };

export type Metric = {
  label: string;
  series: (report: EarningsReport) => Series[];
  format: (value: number) => string;
  /** The scale's top when every bar is nought. */
  emptyTop: number;
  /** Whether the scale may have marks between whole numbers. */
  fractional?: boolean;
  describe: (bucket: Bucket) => string;
};

export type MetricName = keyof typeof METRICS;

/** The item's name, with its server only where the name alone would mislead. */
function labelOf(item: ItemFigures, others: ItemFigures[]): string {
  const hasNamesake = others.some((other) => other !== item && other.name === item.name);
  return hasNamesake || item.server_removed ? `${serverLabel(item)}/${item.name}` : item.name;
}

function earnedSeries({ items, buckets }: EarningsReport): Series[] {
  const named = items.slice(0, NAMED_SERIES);
  const series = Array.from({ length: NAMED_SERIES + 1 }, (_, rank): Series => {
    const item = named[rank];
    const value = (bucket: Bucket) => bucket.series_micros[rank] ?? 0;
    return { label: item ? labelOf(item, named) : "Other", color: seriesColor(rank), item, value };
  });
  return series.filter(({ value }) => buckets.some((bucket) => value(bucket) !== 0));
}

export const METRICS = {
  earned: {
    label: "Earned",
    series: earnedSeries,
    format: (micros) => formatMoney(micros),
    emptyTop: 1_000_000,
    describe: ({ figures }) => `${formatMoney(figures.earned_micros)} from ${describeSales(figures)}`,
  },
  calls: {
    label: "Calls",
    series: () =>
      (["paid", "free", "failed"] as const).map((outcome) => ({
        label: OUTCOMES[outcome].label,
        color: OUTCOMES[outcome].mark,
        value: ({ figures }) => figures[`${outcome}_calls`],
      })),
    format: formatCount,
    emptyTop: 4,
    describe: ({ figures: { paid_calls, free_calls, failed_calls } }) =>
      plural(paid_calls + free_calls + failed_calls, "call"),
  },
  errors: {
    label: "Error rate",
    series: () => [{ label: "Failed", color: "var(--danger)", value: ({ figures }) => errorRate(figures) ?? 0 }],
    format: (ratio) => `${Number((ratio * 100).toPrecision(3))}%`,
    emptyTop: 0.04,
    fractional: true,
    describe: ({ figures }) =>
      errorRate(figures) === null
        ? "No calls"
        : `${formatRate(errorRate(figures))}, ${plural(figures.failed_calls, "failed call")}`,
  },
  latency: {
    label: "Latency",
    series: () => [{ label: "Mean", color: "var(--chart-4)", value: ({ figures }) => meanMs(figures) ?? 0 }],
    format: formatLatency,
    emptyTop: 4,
    describe: ({ figures }) =>
      figures.latency
        ? `Mean ${formatLatency(meanMs(figures))}, half ${formatBound(figures, "half_within_ms")}, 95% ${formatBound(figures, "most_within_ms")}`
        : "No calls",
  },
} satisfies Record<string, Metric>;
