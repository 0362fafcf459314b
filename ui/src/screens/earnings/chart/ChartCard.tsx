import { useState } from "react";
import type { Bucket, EarningsReport } from "../../../api/generated";
import { Row, Spacer } from "../../../components/Layout";
import { Segmented } from "../../../components/Segmented";
import { serverLabel } from "../../../format/server";
import { callsDrill, type OnDrill } from "../drill/drill";
import { Swatch } from "../series";
import { itemDrill } from "../tables/rows";
import { Bars } from "./Bars";
import styles from "./Chart.module.css";
import { METRICS, type Metric, type MetricName } from "./metrics";
import { periodName } from "./periods";

const OPTIONS = (Object.keys(METRICS) as MetricName[]).map((value) => ({ value, label: METRICS[value].label }));

export function ChartCard({ report, onDrill }: { report: EarningsReport; onDrill: OnDrill }) {
  const [name, setName] = useState<MetricName>("earned");
  const metric: Metric = METRICS[name];
  const series = metric.series(report);
  const title = `${metric.label} per ${report.step}`;

  function open(bucket: Bucket) {
    const period = { from: bucket.from, to: bucket.to, as_of: report.as_of };
    const drill = callsDrill(periodName(report.step, bucket), period, bucket.figures);
    onDrill(report.step === "hour" ? { ...drill, filter: { hour_ms: bucket.start_ms } } : drill);
  }

  return (
    <section className={styles.card} aria-label={title}>
      <Row className={styles.heading}>
        <h2>{title}</h2>
        <Spacer />
        <Segmented label="Chart" options={OPTIONS} value={name} onPick={setName} />
      </Row>
      <Bars report={report} metric={metric} series={series} onOpen={open} />
      <div className={styles.legend}>
        {series.map(({ label, color, item }) => (
          <Row key={color}>
            <Swatch color={color} />
            {item ? (
              <button
                type="button"
                className={styles.item}
                title={`${serverLabel(item)}/${item.name}`}
                onClick={() => onDrill(itemDrill(report, item))}
              >
                <bdi>{label}</bdi>
              </button>
            ) : (
              label
            )}
          </Row>
        ))}
      </div>
    </section>
  );
}
