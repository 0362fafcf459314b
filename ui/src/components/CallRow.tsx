// The parts of a row from `call_list`: a call, its refund, or a change to a buyer's debt.

import type { CallView, Item, RowType } from "../api/generated";
import { formatMoney } from "../format/money";
import { type ServerRef, serverLabel } from "../format/server";
import { ItemName } from "./ItemName";
import { Row, Spacer } from "./Layout";
import { RefundedBadge } from "./Outcome";

/** A call, or a call's refund. */
export type SoldRow = CallView & ServerRef & Item & { id: number };

export const isSold = (row: CallView): row is SoldRow => row.id !== null;

const TITLES: Partial<Record<RowType, string>> = { payment_refund: "Payment taken back", debt_repaid: "Debt repaid" };

const REASONS: Record<Exclude<RowType, "call">, string> = {
  call_refund: "Refund, given back as credit",
  payment_refund: "Its credit had been spent already",
  debt_repaid: "New credit paid for earlier calls",
};

function amountOf(row: CallView): string {
  if (row.type === "call") return formatMoney(row.charged_micros);
  return formatMoney(row.type === "call_refund" ? -row.refunded_micros : row.earned_micros);
}

/** Why a call had its price, or what any other row is. */
export function reasonOf(row: CallView): string | null {
  return row.type === "call" ? row.price_reason : REASONS[row.type];
}

/** What the row is about, and its amount. */
export function CallHeadline({ row, amountClass }: { row: CallView; amountClass?: string }) {
  return (
    <Row>
      {isSold(row) ? <ItemName server={serverLabel(row)} item={row} /> : TITLES[row.type]}
      <Spacer />
      {row.type === "call" && row.refunded && <RefundedBadge />}
      <strong className={amountClass}>{amountOf(row)}</strong>
    </Row>
  );
}
