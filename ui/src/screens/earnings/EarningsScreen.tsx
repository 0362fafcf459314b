import { keepPreviousData } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { useState } from "react";
import type { EarningsReport, Mode } from "../../api/generated";
import { useRead } from "../../api/hooks";
import card from "../../components/Card.module.css";
import { Select } from "../../components/Field";
import { PageHeader, Scroll, Spacer } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { NoSales } from "../../components/NoSales";
import { formatDay } from "../../format/time";
import { AuditMark, AuditProblems, useAudit } from "./Audit";
import { ByItem } from "./ByItem";
import { DailyChart } from "./DailyChart";
import styles from "./Earnings.module.css";
import { FunnelCard } from "./FunnelCard";
import { Totals } from "./Totals";

const RANGES = [
  { value: 1, label: "Today" },
  { value: 7, label: "Last 7 days" },
  { value: 30, label: "Last 30 days" },
  { value: 90, label: "Last 90 days" },
  { value: 365, label: "Last 365 days" },
];

export function EarningsScreen({ mode }: { mode: Mode }) {
  const [days, setDays] = useState(30);
  const report = useRead(
    "earnings_report",
    { mode, range: { last_days: days } },
    { placeholderData: keepPreviousData },
  );
  const allTime = useRead("earnings", { mode });
  const audit = useAudit(mode);
  return (
    <>
      <PageHeader title="Earnings">
        <AuditMark audit={audit} />
        <Spacer />
        {report.data && <small>{datesOf(report.data)}</small>}
        <Select aria-label="Date range" options={RANGES} value={days} onPick={setDays} />
      </PageHeader>
      <AuditProblems audit={audit} />
      <Loaded query={report}>
        {(report) => (
          <Scroll className={card.cards}>
            <Loaded query={allTime}>{(allTime) => <Totals report={report} allTime={allTime} />}</Loaded>
            {report.items.length > 0 || report.total.offers > 0 ? (
              <>
                <DailyChart report={report} />
                <div className={styles.breakdown}>
                  <ByItem report={report} />
                  <FunnelCard funnel={report.total} />
                </div>
              </>
            ) : (
              <NoSales icon={ChartColumn} title={`No ${mode} sales in this period`} mode={mode} />
            )}
          </Scroll>
        )}
      </Loaded>
    </>
  );
}

function datesOf({ buckets: days }: EarningsReport): string {
  const ends = days.filter((_, position) => position === 0 || position === days.length - 1);
  return ends.map(({ from }) => formatDay(from)).join(" – ");
}
