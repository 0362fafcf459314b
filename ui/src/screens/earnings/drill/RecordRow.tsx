import { clsx } from "clsx";
import type { InflowKind } from "../../../api/generated";
import { Buyer } from "../../../components/Buyer";
import { ItemName } from "../../../components/ItemName";
import { Row, Spacer } from "../../../components/Layout";
import { RefundedBadge } from "../../../components/Outcome";
import table from "../../../components/Table.module.css";
import { formatLatency } from "../../../format/count";
import { shortenId } from "../../../format/id";
import { formatMoney } from "../../../format/money";
import { formatMoment } from "../../../format/time";
import { openBuyer } from "../../../state/route";
import { railName } from "../figures";
import styles from "./Drill.module.css";
import type { SaleRecord } from "./useRecords";

const INFLOWS: Record<InflowKind, string> = { payment: "Payment", refund: "Refund", wallet_call: "Paid per call" };

/** A call or a payment. It opens its buyer, who has the rest of the story. */
export function RecordRow({ record, isTabStop }: { record: SaleRecord; isTabStop: boolean }) {
  const isCall = "server" in record;
  const detail = isCall
    ? [
        record.paid_by,
        formatLatency(record.duration_ms),
        record.cost_micros > 0 && `cost ${formatMoney(record.cost_micros)}`,
        record.price_reason,
      ]
    : [railName(record.rail), shortenId(record.reference)];
  const details = detail.filter(Boolean).join(" · ");
  return (
    <>
      <Row>
        {isCall ? <ItemName server={record.server} item={record} /> : INFLOWS[record.kind]}
        <Spacer />
        {isCall && record.refunded && <RefundedBadge />}
        <strong>{formatMoney(isCall ? record.charged_micros : record.amount_micros)}</strong>
      </Row>
      <Row className={styles.who}>
        <button
          type="button"
          className={clsx(table.opener, "truncate")}
          title={details}
          tabIndex={isTabStop ? 0 : -1}
          onClick={() => openBuyer(record.buyer)}
        >
          <Buyer name={record.buyer_label ?? record.buyer} />
        </button>
        <Spacer />
        <time>{formatMoment(record.at_ms)}</time>
      </Row>
      <small className="truncate">{details}</small>
    </>
  );
}
