import type { Earnings, EarningsReport } from "../../api/generated";
import { Notice } from "../../components/Notice";
import { plural } from "../../format/count";
import { formatMoney } from "../../format/money";
import styles from "./Earnings.module.css";

export function Totals({ report, allTime }: { report: EarningsReport; allTime: Earnings }) {
  const totals = [
    { label: "Earned", micros: report.earned_micros, note: `From ${plural(report.paid_calls, "paid call")}` },
    { label: "Charged", micros: report.charged_micros, note: "Gifted credit included" },
    { label: "Received", micros: report.received_micros, note: "Payments, less refunds" },
    { label: "Unspent credit", micros: allTime.unspent_micros, note: "Owed to buyers right now" },
  ];
  return (
    <>
      <div className={styles.totals}>
        {totals.map(({ label, micros, note }) => (
          <section key={label} className={styles.total} aria-label={label}>
            <h2 className={styles.totalLabel}>{label}</h2>
            <strong className={styles.figure}>{formatMoney(micros)}</strong>
            <small>{note}</small>
          </section>
        ))}
      </div>
      {allTime.held_payments > 0 && (
        <Notice tone="neutral">
          <strong>{plural(allTime.held_payments, "payment")} held for you,</strong> and not counted above: the amount
          collected did not match the checkout. Review with{" "}
          <code>tollbar payment list{allTime.mode === "live" && " --live"}</code>
        </Notice>
      )}
    </>
  );
}
