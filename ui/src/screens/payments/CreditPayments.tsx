import { Check } from "lucide-react";
import type { Mode, PaymentView } from "../../api/generated";
import { Badge } from "../../components/Badge";
import { Buyer } from "../../components/Buyer";
import { HeldBadge } from "../../components/Outcome";
import table from "../../components/Table.module.css";
import { NONE, plural } from "../../format/count";
import { shortenId } from "../../format/id";
import { formatMoney, formatMoneyIn } from "../../format/money";
import { formatMoment } from "../../format/time";
import { AcceptPayment } from "./AcceptPayment";
import { RecordNote, Records } from "./Records";

export function CreditPayments({ mode, payments }: { mode: Mode; payments: PaymentView[] }) {
  return (
    <Records
      title="Credit payments"
      about="What buyers paid to top up"
      headings={
        <>
          <th>Time</th>
          <th>State</th>
          <th>Provider's id</th>
          <th>Buyer</th>
          <th>Rail</th>
          <th className={table.number}>Collected</th>
          <th className={table.number}>Credited</th>
        </>
      }
      entries={payments}
      isOpen={(payment) => payment.credited_micros === null}
    >
      {(payment) => <PaymentCells mode={mode} payment={payment} />}
    </Records>
  );
}

function PaymentCells({ mode, payment }: { mode: Mode; payment: PaymentView }) {
  const { payment_id, credited_micros, odd_refunds } = payment;
  const collected = formatMoneyIn(payment.currency, payment.collected_micros);
  const held = credited_micros === null;
  return (
    <>
      <td className={table.faint}>{formatMoment(payment.at_ms)}</td>
      <td>
        {held ? (
          <HeldBadge />
        ) : (
          <Badge tone="success" icon={Check}>
            Credited
          </Badge>
        )}
      </td>
      <td className="truncate" title={payment_id}>
        <code>{shortenId(payment_id)}</code>
      </td>
      <td className="truncate">
        <Buyer name={payment.buyer} />
      </td>
      <td className="truncate">{payment.rail}</td>
      <td className={table.number}>
        <span className="truncate">{collected}</span>
      </td>
      <td className={table.number}>{held ? <small>{NONE}</small> : <strong>{formatMoney(credited_micros)}</strong>}</td>
      {held && (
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
