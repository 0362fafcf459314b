import type { Earnings, EarningsReport } from "../../api/generated";
import { plural } from "../../format/count";
import { formatMoney } from "../../format/money";
import styles from "./Earnings.module.css";
import { Uncounted } from "./Uncounted";

export function Totals({ report, allTime }: { report: EarningsReport; allTime: Earnings }) {
  const cost = formatMoney(report.total.cost_micros);
  const totals = [
    {
      label: "Earned",
      micros: report.total.earned_micros,
      note: `From ${plural(report.total.paid_calls, "paid call")}`,
    },
    {
      label: "Profit",
      title: "Profit after costs and fees",
      micros: report.profit_micros,
      note: `Less ${cost} costs, ${formatMoney(report.fees_micros)} fees`,
    },
    { label: "Received", micros: report.received_micros, note: "Payments, less refunds" },
    { label: "Unspent credit", micros: allTime.unspent_micros, note: "Owed to buyers right now" },
  ];
  return (
    <div className={styles.card}>
      <div className={styles.totals}>
        {totals.map(({ label, title = label, micros, note }) => (
          <section key={label} className={styles.total} aria-label={label}>
            <h2 className={styles.totalLabel}>{title}</h2>
            <strong className={styles.figure}>{formatMoney(micros)}</strong>
            <small>{note}</small>
          </section>
        ))}
      </div>
      {report.total.cost_micros > 0 && (
        <div className={styles.strip} role="note" aria-label="Costs">
          <p>
            <strong>Answering calls cost you {cost},</strong> by the cost per call that you set with each price.{" "}
            <strong>The free tier took {formatMoney(report.total.free_cost_micros)}</strong> of that: calls that nobody
            was charged for.
          </p>
        </div>
      )}
      <Uncounted allTime={allTime} />
    </div>
  );
}
