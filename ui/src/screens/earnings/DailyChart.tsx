import type { Bucket, EarningsReport } from "../../api/generated";
import { ItemName } from "../../components/ItemName";
import { Row, Spacer } from "../../components/Layout";
import { StackedBar } from "../../components/StackedBar";
import { plural } from "../../format/count";
import { formatMoney } from "../../format/money";
import { formatDay } from "../../format/time";
import { axisTicks } from "./axis";
import styles from "./DailyChart.module.css";
import { NAMED_SERIES, Swatch, seriesColor } from "./series";

const MOST_DATE_LABELS = 7;

export function DailyChart({ report: { buckets: days, items } }: { report: EarningsReport }) {
  const ticks = axisTicks(Math.max(...days.map(heightOf)));
  const ceiling = Math.max(...ticks);
  const labelEvery = Math.ceil(days.length / MOST_DATE_LABELS);
  return (
    <section className={styles.card} aria-label="Earned per day">
      <Row className={styles.heading}>
        <h2>Earned per day</h2>
        <Spacer />
        {items.slice(0, NAMED_SERIES + 1).map(({ server, kind, name }, rank) => (
          <Row key={`${server}/${kind}/${name}`} className={styles.legend}>
            <Swatch rank={rank} />
            {rank < NAMED_SERIES ? <ItemName item={{ kind, name }} /> : "Other"}
          </Row>
        ))}
      </Row>
      <div className={styles.chart}>
        <div className={styles.scale} aria-hidden>
          {ticks.map((tick) => (
            <span key={tick} className={styles.tick}>
              {formatMoney(tick)}
            </span>
          ))}
        </div>
        <ol className={styles.days}>
          {days.map((day, position) => {
            const daysAgo = days.length - 1 - position;
            return (
              <li key={day.from} className={styles.day} data-side={position < daysAgo ? "left" : "right"}>
                <StackedBar
                  ceiling={ceiling}
                  parts={day.series_micros.map((value, rank) => ({ color: seriesColor(rank), value }))}
                />
                {daysAgo % labelEvery === 0 && (
                  <span className={styles.date} aria-hidden>
                    {daysAgo === 0 ? "Today" : formatDay(day.from)}
                  </span>
                )}
                <span className={styles.readout}>
                  {formatDay(day.from)}: <strong>{formatMoney(day.figures.earned_micros)}</strong> from{" "}
                  {plural(day.figures.paid_calls, "paid call")}
                </span>
              </li>
            );
          })}
        </ol>
      </div>
    </section>
  );
}

// Sizes the chart only. A refund can leave the day's earnings lower than its bar.
function heightOf(day: Bucket): number {
  return day.series_micros.reduce((height, part) => height + Math.max(part, 0), 0);
}
