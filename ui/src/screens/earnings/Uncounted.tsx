import type { ReactNode } from "react";
import type { Earnings, Mode } from "../../api/generated";
import { DebtBadge, HeldBadge, OutcomeBadge } from "../../components/Outcome";
import { PaymentsLink } from "../../components/PaymentsLink";
import { plural } from "../../format/count";
import { formatMoney } from "../../format/money";
import styles from "./Earnings.module.css";

/** Money that no total counts yet. */
export function Uncounted({ allTime }: { allTime: Earnings }) {
  const { mode, pending_micros, pending_settlements, held_payments, debt_micros } = allTime;
  return (
    <>
      {pending_settlements > 0 && (
        <Strip label="Pending payments" badge={<OutcomeBadge outcome="pending" />} mode={mode}>
          <strong>{formatMoney(pending_micros)}</strong> from {plural(pending_settlements, "wallet payment")} is not
          confirmed yet, and is not counted above. Tollbar keeps checking.
        </Strip>
      )}
      {held_payments > 0 && (
        <Strip label="Held payments" badge={<HeldBadge />} mode={mode}>
          <strong>{plural(held_payments, "payment")} held for you,</strong> and not counted above: what was collected
          did not match the checkout.
        </Strip>
      )}
      {debt_micros > 0 && (
        <Strip label="Debt" badge={<DebtBadge />} mode={mode}>
          <strong>Buyers owe {formatMoney(debt_micros)}</strong> for credit that they spent before it was refunded or
          disputed. Their paid calls are blocked.
        </Strip>
      )}
    </>
  );
}

function Strip({ label, badge, mode, children }: { label: string; badge: ReactNode; mode: Mode; children: ReactNode }) {
  return (
    <div className={styles.strip} role="note" aria-label={label}>
      {badge}
      <p>{children}</p>
      <PaymentsLink mode={mode}>Review</PaymentsLink>
    </div>
  );
}
