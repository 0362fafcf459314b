import { clsx } from "clsx";
import type { Mode, PaymentView } from "../../api/generated";
import { Buyer } from "../../components/Buyer";
import table from "../../components/Table.module.css";
import { NONE, plural } from "../../format/count";
import { shortenId } from "../../format/id";
import { formatMoney, formatMoneyIn } from "../../format/money";
import { formatMoment } from "../../format/time";
import { AcceptPayment } from "./AcceptPayment";
import { PaymentState } from "./PaymentState";
import { RecordNote, Records } from "./Records";
import styles from "./Records.module.css";
import { RefundPayment } from "./refund/RefundPayment";

/** A held payment that has all gone back leaves nothing to accept. */
function awaitsOwner({ credited_micros, refunded_micros, collected_micros }: PaymentView): boolean {
  return credited_micros === null && (refunded_micros === 0 || refunded_micros < collected_micros);
}

export function CreditPayments({ mode, payments }: { mode: Mode; payments: PaymentView[] }) {
  return (
    <Records
      title="Credit payments"
      about="What buyers paid to top up"
      layout="payments"
      headings={
        <>
          <th>Time</th>
          <th>State</th>
          <th className={styles.providerId}>Provider's id</th>
          <th>Buyer</th>
          <th>Rail</th>
          <th className={table.number}>Collected</th>
          <th className={table.number}>Credited</th>
          <th className={table.number}>Fee</th>
          <th aria-label="Actions" />
        </>
      }
      entries={payments}
      isOpen={awaitsOwner}
    >
      {(payment) => <PaymentCells mode={mode} payment={payment} />}
    </Records>
  );
}

function PaymentCells({ mode, payment }: { mode: Mode; payment: PaymentView }) {
  const { payment_id, credited_micros, refunded_micros, fee_micros, disputed, odd_refunds } = payment;
  const collected = formatMoneyIn(payment.currency, payment.collected_micros);
  const held = credited_micros === null;
  return (
    <>
      <td className={table.faint}>{formatMoment(payment.at_ms)}</td>
      <td>
        <PaymentState payment={payment} />
      </td>
      <td className={clsx("truncate", styles.providerId)} title={payment_id}>
        <code>{shortenId(payment_id)}</code>
      </td>
      <td className="truncate">
        <Buyer name={payment.buyer_label ?? payment.buyer} />
      </td>
      <td className="truncate">{payment.rail}</td>
      <td className={table.number}>
        <span className="truncate">{collected}</span>
      </td>
      <td className={table.number}>{held ? <small>{NONE}</small> : <strong>{formatMoney(credited_micros)}</strong>}</td>
      <td className={table.number}>{fee_micros === null ? <small>{NONE}</small> : formatMoney(fee_micros)}</td>
      <td className={table.number}>
        <RefundPayment mode={mode} payment={payment} />
      </td>
      {refunded_micros > 0 && (
        <RecordNote>
          <p>
            <strong>
              {formatMoneyIn(payment.currency, refunded_micros)} {disputed ? "taken back" : "refunded"}
            </strong>{" "}
            of {collected}.{disputed && " The buyer's credit returns only if you win the dispute at your provider."}
            {disputed &&
              payment.refundable_micros > 0 &&
              " It is only an inquiry so far, so you can still refund the payment."}
          </p>
        </RecordNote>
      )}
      {awaitsOwner(payment) && (
        <RecordNote>
          The checkout was for {formatMoney(payment.expected_micros)}, but {collected} was collected. The buyer has no
          credit for it until you accept.
          <AcceptPayment mode={mode} payment={payment} />
        </RecordNote>
      )}
      {odd_refunds > 0 && (
        <RecordNote>
          <p>
            <strong>{plural(odd_refunds, "refund")} in another currency took no credit back.</strong> Check this payment
            with your provider.
          </p>
        </RecordNote>
      )}
    </>
  );
}
