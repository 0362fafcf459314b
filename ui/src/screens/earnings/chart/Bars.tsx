import { scaleBand, scaleLinear } from "@visx/scale";
import { BarStack } from "@visx/shape";
import { type KeyboardEvent, useState } from "react";
import type { Bucket, EarningsReport } from "../../../api/generated";
import { Row, Spacer } from "../../../components/Layout";
import { Swatch } from "../series";
import styles from "./Chart.module.css";
import type { Metric, Series } from "./metrics";
import { axisLabel, periodName } from "./periods";

const MOST_DATE_LABELS = 7;
const TICKS = 4;
/** The plot is laid out in percent and stretched, so that it needs no measuring before its first frame. */
const FULL = 100;
const WIDEST_BAR = 5;

type Props = { report: EarningsReport; metric: Metric; series: Series[]; onOpen: (bucket: Bucket) => void };

export function Bars({ report: { buckets, step }, metric, series, onOpen }: Props) {
  const [focused, setFocused] = useState<number>();
  const [pointed, setPointed] = useState<number>();
  const last = buckets.length - 1;

  // These sums size the chart and are never shown. Refunds hang below the line.
  const reach = (side: typeof Math.max) =>
    side(...buckets.map((bucket) => series.reduce((sum, { value }) => sum + side(value(bucket), 0), 0)));
  const [low, high] = [reach(Math.min), reach(Math.max)];
  const y = scaleLinear<number>({ domain: [low, high === low ? metric.emptyTop : high], range: [FULL, 0] }).nice(TICKS);
  const ticks = y.ticks(TICKS).filter((tick) => metric.fractional || Number.isInteger(tick));
  const isRound = ticks.every((tick) => metric.format(tick).endsWith(".00"));
  const gap = Math.max(0.3, 1 - (WIDEST_BAR * buckets.length) / FULL);
  const x = scaleBand({
    domain: buckets.map((bucket) => bucket.start_ms),
    range: [0, FULL],
    paddingInner: gap,
    paddingOuter: gap / 2,
  });
  const labelEvery = Math.ceil(buckets.length / MOST_DATE_LABELS);
  // Hours are labelled from midnight on, and days from the latest back.
  const labelNumber = (position: number) => (step === "hour" ? position : last - position) / labelEvery;

  function moveFocus(event: KeyboardEvent<HTMLElement>) {
    const at = focused ?? last;
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    event.currentTarget.querySelectorAll("button")[to]?.focus();
  }

  return (
    <div className={styles.chart}>
      <div className={styles.scale} aria-hidden>
        {ticks.map((tick) => (
          <span key={tick} style={{ top: `${y(tick)}%` }}>
            {isRound ? metric.format(tick).slice(0, -".00".length) : metric.format(tick)}
          </span>
        ))}
      </div>
      <div className={styles.plot}>
        {ticks.map((tick) => (
          <span key={tick} className={styles.gridLine} style={{ top: `${y(tick)}%` }} />
        ))}
        <svg viewBox={`0 0 ${FULL} ${FULL}`} preserveAspectRatio="none" aria-hidden="true">
          <BarStack
            data={buckets}
            keys={series.map((_, position) => position)}
            value={(bucket, position) => series[position]?.value(bucket) ?? 0}
            color={(position) => series[position]?.color ?? "none"}
            offset="diverging"
            x={(bucket) => bucket.start_ms}
            xScale={x}
            yScale={y}
          />
        </svg>
        <ol className={styles.periods} onKeyDown={moveFocus} onPointerLeave={() => setPointed(undefined)}>
          {buckets.map((bucket, position) => (
            <li key={bucket.start_ms} data-side={position * 2 < last ? "left" : "right"}>
              <button
                type="button"
                tabIndex={position === Math.min(focused ?? last, last) ? 0 : -1}
                onPointerEnter={() => setPointed(position)}
                onFocus={() => {
                  setFocused(position);
                  setPointed(position);
                }}
                onBlur={() => setPointed(undefined)}
                onClick={() => onOpen(bucket)}
              >
                <span className="visually-hidden">{`${periodName(step, bucket)}: ${metric.describe(bucket)}`}</span>
              </button>
              {Number.isInteger(labelNumber(position)) && (
                <span className={styles.date} data-minor={labelNumber(position) % 2 === 1} aria-hidden>
                  {axisLabel(step, bucket)}
                </span>
              )}
              {position === pointed && (
                <Readout name={periodName(step, bucket)} bucket={bucket} metric={metric} series={series} />
              )}
            </li>
          ))}
        </ol>
      </div>
    </div>
  );
}

function Readout({
  name,
  bucket,
  metric,
  series,
}: { name: string; bucket: Bucket } & Pick<Props, "metric" | "series">) {
  return (
    <div className={styles.readout} aria-hidden>
      <small>{name}</small>
      <strong>{metric.describe(bucket)}</strong>
      {series.length > 1 &&
        series.map(({ label, color, value }) => (
          <Row key={color}>
            <Swatch color={color} />
            <bdi className="truncate">{label}</bdi>
            <Spacer />
            {metric.format(value(bucket))}
          </Row>
        ))}
    </div>
  );
}
