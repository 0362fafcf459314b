import { clsx } from "clsx";
import { memo } from "react";
import type { FeedRow, Outcome } from "../../api/generated";
import { AlignedMoney, decimalsOf } from "../../components/AlignedMoney";
import { Buyer } from "../../components/Buyer";
import { ItemName } from "../../components/ItemName";
import { OutcomeBadge } from "../../components/Outcome";
import table from "../../components/Table.module.css";
import { formatCount, NONE } from "../../format/count";
import { formatClock } from "../../format/time";
import styles from "./Feed.module.css";

const NOT_PAID: Record<Outcome, string> = {
  paid: NONE,
  free: NONE,
  payment_required: "Unpaid",
  failed: "No charge",
  pending: NONE,
};

type Props = { rows: FeedRow[]; selectedSeq: number | undefined; onSelect: (row: FeedRow) => void };

export function CallTable({ rows, selectedSeq, onSelect }: Props) {
  const decimals = Math.max(...rows.map((row) => decimalsOf(row.amount_micros)));
  return (
    <table className={clsx(table.table, styles.calls)} aria-label="Calls">
      <thead>
        <tr>
          <th>Time</th>
          <th>Outcome</th>
          <th>Server / item</th>
          <th className={table.optional}>Buyer</th>
          <th className={table.optional}>Paid by</th>
          <th className={table.number}>Amount</th>
          <th className={clsx(table.number, table.optional)}>Duration</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <CallRow key={row.seq} row={row} decimals={decimals} selected={row.seq === selectedSeq} onSelect={onSelect} />
        ))}
      </tbody>
    </table>
  );
}

type RowProps = { row: FeedRow; decimals: number; selected: boolean; onSelect: Props["onSelect"] };

const CallRow = memo(
  function CallRow({ row, decimals, selected, onSelect }: RowProps) {
    const { outcome, amount_micros, duration_ms } = row;
    const buyer = row.wallet?.payer ?? row.buyer;
    return (
      <tr className={table.selectable} aria-current={selected}>
        <td className={table.faint}>{formatClock(row.at_ms)}</td>
        <td>
          <OutcomeBadge outcome={outcome} />
        </td>
        <td>
          <button type="button" className={table.opener} onClick={() => onSelect(row)}>
            <ItemName server={row.server} item={row} />
          </button>
        </td>
        <td className={clsx(table.optional, "truncate", !buyer && table.faint)}>
          {buyer ? <Buyer name={buyer} /> : "No key"}
        </td>
        <td className={clsx(table.optional, "truncate", !row.paid_by && table.faint)}>
          {row.paid_by ?? NOT_PAID[outcome]}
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
      </tr>
    );
  },
  // Every read brings new objects, but what a row shows of a call never changes.
  (before, after) =>
    before.row.at_ms === after.row.at_ms && before.decimals === after.decimals && before.selected === after.selected,
);
