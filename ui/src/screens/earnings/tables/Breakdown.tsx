import { useState } from "react";
import type { Mode } from "../../../api/generated";
import { Row, Spacer } from "../../../components/Layout";
import { Segmented } from "../../../components/Segmented";
import { formatMoney } from "../../../format/money";
import { railDrill } from "../drill/drill";
import styles from "../Earnings.module.css";
import { railName } from "../figures";
import { ByBuyer } from "./ByBuyer";
import { RAIL_COLUMNS, salesColumns } from "./columns";
import { FigureTable } from "./FigureTable";
import { itemRows, type ReportProps, serverRows } from "./rows";

const WAYS = [
  { value: "tool" as const, label: "Tool" },
  { value: "server" as const, label: "Server" },
  { value: "buyer" as const, label: "Buyer" },
  { value: "rail" as const, label: "Rail" },
];

export function Breakdown({ mode, ...props }: ReportProps & { mode: Mode }) {
  const { report, onDrill } = props;
  const [by, setBy] = useState<(typeof WAYS)[number]["value"]>("tool");
  const sales = {
    columns: salesColumns(report.total),
    remainder:
      report.adjustments_micros !== 0 &&
      `The total includes ${formatMoney(report.adjustments_micros)} from refunded payments and repaid debt.`,
  };
  return (
    <section className={styles.tableCard} aria-label="Breakdown">
      <Row className={styles.cardHead}>
        <h2 className={styles.cardTitle}>By {by}</h2>
        <Spacer />
        <Segmented label="Break down by" options={WAYS} value={by} onPick={setBy} />
      </Row>
      {by === "tool" && <FigureTable label="By item" noun="Tool" {...sales} {...itemRows(props)} />}
      {by === "server" && <FigureTable label="By server" noun="Server" {...sales} {...serverRows(props)} />}
      {by === "buyer" && <ByBuyer mode={mode} {...props} />}
      {by === "rail" && (
        <FigureTable
          label="By rail"
          noun="Rail"
          columns={RAIL_COLUMNS}
          entries={report.rails}
          figures={(rail) => rail}
          name={({ rail }) => railName(rail)}
          open={(rail) => rail && onDrill(railDrill(report, rail))}
        />
      )}
    </section>
  );
}
