import { useState } from "react";
import { useRead } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Row, Spacer } from "../../../components/Layout";
import { Loaded } from "../../../components/Loaded";
import { PaneSection } from "../../../components/Pane";
import { formatMoneyIn } from "../../../format/money";
import { formatMoment } from "../../../format/time";
import { PaymentState } from "../../payments/PaymentState";
import type { BuyerProps } from "../buyer";
import styles from "./BuyerPane.module.css";

const PAYMENTS_PER_PAGE = 10;

export function PaymentsSection({ mode, buyer }: BuyerProps) {
  const payments = useRead("payment_list", { mode, buyer: buyer.id }, { gcTime: 0 });
  const [limit, setLimit] = useState(PAYMENTS_PER_PAGE);
  return (
    <PaneSection title="Credit payments">
      <Loaded query={payments}>
        {(all) =>
          all.length > 0 ? (
            <ol className={styles.entries}>
              {all.slice(0, limit).map((payment) => (
                <li key={payment.id}>
                  <Row>
                    <PaymentState payment={payment} />
                    <Spacer />
                    <strong className={styles.amount}>
                      {formatMoneyIn(payment.currency, payment.collected_micros)}
                    </strong>
                  </Row>
                  <small>
                    {formatMoment(payment.at_ms)} · {payment.rail}
                    {payment.refunded_micros > 0 &&
                      ` · ${formatMoneyIn(payment.currency, payment.refunded_micros)} went back`}
                  </small>
                </li>
              ))}
            </ol>
          ) : (
            <small>They have bought no credit.</small>
          )
        }
      </Loaded>
      {payments.data && payments.data.length > limit && (
        <Button small onClick={() => setLimit(limit + PAYMENTS_PER_PAGE)}>
          Show older payments
        </Button>
      )}
    </PaneSection>
  );
}
