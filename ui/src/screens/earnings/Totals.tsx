import type { Earnings, EarningsReport } from "../../api/generated";
import { plural } from "../../format/count";
import { formatMoney } from "../../format/money";
import styles from "./Earnings.module.css";
import { Uncounted } from "./Uncounted";

export function Totals({ report, allTime }: { report: EarningsReport; allTime: Earnings }) {
  const totals = [
    { label: "Earned", micros: report.earned_micros, note: `From ${plural(report.paid_calls, "paid call")}` },
    { label: "Charged", micros: report.charged_micros, note: "Gifted credit included" },
    { label: "Received", micros: report.received_micros, note: "Payments, less refunds" },
    { label: "Fees", micros: report.fees_micros, note: "Not deducted elsewhere" },
    { label: "Unspent credit", micros: allTime.unspent_micros, note: "Owed to buyers right now" },
  ];
  return (
    <div className={styles.card}>
      <div className={styles.totals}>
        {totals.map(({ label, micros, note }) => (
          <section key={label} className={styles.total} aria-label={label}>
            <h2 className={styles.totalLabel}>{label}</h2>
            <strong className={styles.figure}>{formatMoney(micros)}</strong>
            <small>{note}</small>
          </section>
        ))}
      </div>
      <Uncounted allTime={allTime} />
    </div>
  );
}
