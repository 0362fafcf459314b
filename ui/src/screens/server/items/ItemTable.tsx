import { clsx } from "clsx";
import type { DayFigures, ItemView } from "../../../api/generated";
import { KINDS, keyOf } from "../../../components/kinds";
import table from "../../../components/Table.module.css";
import { DayCells, FIGURE } from "./DayCells";
import { ItemRow } from "./ItemRow";
import styles from "./Items.module.css";
import type { Shelf } from "./shelves";

type Props = {
  server: string;
  shelf: Shelf;
  items: ItemView[];
  /** Null while a filter hides some of what it sums. */
  total: DayFigures | null;
  totalLabel: string;
  selected: ItemView | undefined;
  onSelect: (key: string) => void;
};

export function ItemTable({ server, shelf, items, total, totalLabel, selected, onSelect }: Props) {
  const { label, use } = KINDS[shelf.kinds[0]];
  return (
    <table className={clsx(table.table, styles.items)} aria-label={shelf.title}>
      <thead>
        <tr>
          <th>{label}</th>
          <th>Access</th>
          <th>Price per {use}</th>
          <th className={FIGURE}>24 h {use}s</th>
          <th className={FIGURE}>402 to paid</th>
          <th className={FIGURE}>Earned</th>
        </tr>
      </thead>
      <tbody>
        {items.map((item) => (
          <ItemRow key={keyOf(item)} server={server} item={item} selected={item === selected} onSelect={onSelect} />
        ))}
      </tbody>
      {total && (
        <tfoot className={table.optional}>
          <tr>
            <th className={styles.total} colSpan={3}>
              {totalLabel}
            </th>
            <DayCells day={total} />
          </tr>
        </tfoot>
      )}
    </table>
  );
}
