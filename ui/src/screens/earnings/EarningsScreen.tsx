import { keepPreviousData } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { memo, useCallback, useState } from "react";
import type { DateRange, EarningsReport, Mode } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import card from "../../components/Card.module.css";
import { Empty } from "../../components/Empty";
import { PageHeader, Scroll, Spacer, Split } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { NoSales } from "../../components/NoSales";
import { AuditMark, AuditProblems, useAudit } from "./Audit";
import { ChartCard } from "./chart/ChartCard";
import { DrillPane } from "./drill/DrillPane";
import type { Drill } from "./drill/drill";
import styles from "./Earnings.module.css";
import { ExportButton } from "./export/ExportButton";
import { ExportStatus } from "./export/ExportStatus";
import { FunnelCard } from "./FunnelCard";
import { RangePicker } from "./range/RangePicker";
import { useRange } from "./range/ranges";
import { Totals } from "./Totals";
import { Breakdown } from "./tables/Breakdown";
import { FUNNEL_COLUMNS, HEALTH_COLUMNS } from "./tables/columns";
import { PerTool } from "./tables/PerTool";
import type { ReportProps } from "./tables/rows";
import { useIsPainted } from "./useIsPainted";

export function EarningsScreen({ mode }: { mode: Mode }) {
  const range = useRange();
  // Comparing two reports of a thousand tools costs more than drawing the few rows in view again.
  const report = useRead(
    "earnings_report",
    { mode, range },
    { placeholderData: keepPreviousData, structuralSharing: false },
  );
  const allTime = useRead("earnings", { mode });
  // The audit waits its turn, so that it does not slow the figures down.
  const audit = useAudit(mode, report.isPending ? undefined : allTime.data?.paid_calls);
  // Each click is counted, so that the same figure opens afresh.
  const [opened, setOpened] = useState<{ drill: Drill; click: number }>();
  const onDrill = useCallback((drill: Drill) => setOpened((last) => ({ drill, click: (last?.click ?? 0) + 1 })), []);
  const days = report.isPlaceholderData ? undefined : report.data;

  function showRange(range: DateRange) {
    useRange.setState(range, true);
    setOpened(undefined);
  }

  const title = `No ${mode} sales in this period`;
  const soldAtOtherTimes = Object.keys(range).length > 0 && Boolean(allTime.data?.paid_calls);
  const nothing = soldAtOtherTimes ? (
    <Empty icon={ChartColumn} title={title} action={<Button onClick={() => showRange({})}>Show all time</Button>}>
      There were sales on other days.
    </Empty>
  ) : (
    <NoSales icon={ChartColumn} title={title} mode={mode} />
  );
  const pane = opened && (
    <DrillPane key={opened.click} mode={mode} drill={opened.drill} onClose={() => setOpened(undefined)} />
  );
  return (
    <>
      <PageHeader title="Earnings">
        <AuditMark audit={audit} />
        <Spacer />
        <RangePicker range={range} days={days} onPick={showRange} />
        <ExportButton mode={mode} days={days} />
      </PageHeader>
      <AuditProblems audit={audit} />
      <ExportStatus />
      <Split pane={pane}>
        <Loaded query={report}>
          {(shown) => (
            <div className={styles.report} aria-busy={report.isPlaceholderData} inert={report.isPlaceholderData}>
              <Scroll className={card.cards}>
                <Loaded query={allTime}>
                  {(allTime) => <Totals report={shown} allTime={allTime} onDrill={onDrill} />}
                </Loaded>
                {hasActivity(shown) ? <Cards mode={mode} report={shown} onDrill={onDrill} /> : nothing}
              </Scroll>
            </div>
          )}
        </Loaded>
      </Split>
    </>
  );
}

function hasActivity({ items, rails, total, adjustments_micros }: EarningsReport): boolean {
  return items.length > 0 || rails.length > 0 || total.offers > 0 || adjustments_micros !== 0;
}

const Cards = memo(function Cards({ mode, ...props }: ReportProps & { mode: Mode }) {
  // What lies below the fold waits until the rest has been drawn.
  const isPainted = useIsPainted();
  return (
    <>
      <ChartCard {...props} />
      <div className={styles.breakdown}>
        <Breakdown mode={mode} {...props} />
        <FunnelCard {...props} />
      </div>
      {isPainted && (
        <>
          <PerTool
            title="Funnel per tool"
            hint="A payment counts for the tool whose 402 led to it"
            columns={FUNNEL_COLUMNS}
            {...props}
          />
          <PerTool
            title="Errors and latency"
            hint="Failed calls are never charged. The feed holds the latest"
            columns={HEALTH_COLUMNS}
            {...props}
          />
        </>
      )}
    </>
  );
});
