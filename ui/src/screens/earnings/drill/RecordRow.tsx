import { clsx } from "clsx";
import type { CallView, InflowKind } from "../../../api/generated";
import { Buyer } from "../../../components/Buyer";
import { CallHeadline, reasonOf } from "../../../components/CallRow";
import { Row, Spacer } from "../../../components/Layout";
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

function callDetails(call: CallView): (string | false | null)[] {
  const cost = call.cost_micros > 0 && `cost ${formatMoney(call.cost_micros)}`;
  if (call.type === "call") return [call.paid_by, formatLatency(call.duration_ms), cost, call.price_reason];
  return [reasonOf(call), call.id !== null && `Call ${call.id}`];
}

/** A call, a refund or a payment. It opens its buyer, who has the rest of the story. */
export function RecordRow({ record, isTabStop }: { record: SaleRecord; isTabStop: boolean }) {
  const isPayment = "rail" in record;
  const detail = isPayment ? [railName(record.rail), shortenId(record.reference)] : callDetails(record);
  const details = detail.filter(Boolean).join(" · ");
  return (
    <>
      {isPayment ? (
        <Row>
          {INFLOWS[record.kind]}
          <Spacer />
          <strong>{formatMoney(record.amount_micros)}</strong>
        </Row>
      ) : (
        <CallHeadline row={record} />
      )}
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
