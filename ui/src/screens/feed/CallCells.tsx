import { clsx } from "clsx";
import { memo } from "react";
import type { FeedRow, Outcome } from "../../api/generated";
import { AlignedMoney } from "../../components/AlignedMoney";
import { Buyer } from "../../components/Buyer";
import { ItemName } from "../../components/ItemName";
import { OutcomeBadge } from "../../components/Outcome";
import table from "../../components/Table.module.css";
import { formatCount, NONE } from "../../format/count";
import { serverLabel } from "../../format/server";
import { formatClock, formatMoment } from "../../format/time";
import { buyerOf, isRefunded, isToday } from "./call";
import styles from "./Feed.module.css";

const NOT_PAID: Record<Outcome, string> = {
  paid: NONE,
  free: NONE,
  payment_required: "Unpaid",
  failed: "No charge",
  refused: "No charge",
  pending: NONE,
  refund: NONE,
};

type Props = { call: FeedRow; decimals: number; isTabStop: boolean; onOpen: (call: FeedRow) => void };

export const CallCells = memo(
  function CallCells({ call, decimals, isTabStop, onOpen }: Props) {
    const { at_ms, outcome, amount_micros, duration_ms, repeats } = call;
    const buyer = buyerOf(call);
    return (
      <>
        <td className={table.faint}>{isToday(at_ms) ? formatClock(at_ms) : formatMoment(at_ms)}</td>
        <td>
          <OutcomeBadge outcome={outcome} refunded={isRefunded(call)} />
        </td>
        <td className={styles.item}>
          <button type="button" className={table.opener} tabIndex={isTabStop ? 0 : -1} onClick={() => onOpen(call)}>
            <ItemName server={serverLabel(call)} item={call} />
          </button>
          {repeats > 1 && <span className={styles.repeats}>×{formatCount(repeats)}</span>}
        </td>
        <td className={clsx(table.optional, "truncate", !buyer && table.faint)}>
          {buyer ? <Buyer name={buyer} /> : "No key"}
        </td>
        <td className={clsx(table.optional, "truncate", !call.paid_by && table.faint)}>
          {call.paid_by ?? NOT_PAID[outcome]}
        </td>
        <td className={table.number}>
          {amount_micros ? (
            <span className={styles.amount} data-outcome={outcome}>
              <AlignedMoney micros={amount_micros} decimals={decimals} />
            </span>
          ) : (
            <span className={table.faint}>{NONE}</span>
          )}
        </td>
        <td className={clsx(table.number, table.optional, table.faint)}>
          {duration_ms === null ? NONE : `${formatCount(duration_ms)} ms`}
        </td>
      </>
    );
  },
  // Every read brings new objects, but a row changes only with a new `seq`, a refund or another name.
  (before, after) =>
    before.call.seq === after.call.seq &&
    before.call.refunded_at_ms === after.call.refunded_at_ms &&
    before.call.server_removed === after.call.server_removed &&
    before.call.buyer === after.call.buyer &&
    before.decimals === after.decimals &&
    before.isTabStop === after.isTabStop,
);
