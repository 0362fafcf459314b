import { clsx } from "clsx";
import type { DayFigures, ItemKind, ItemView } from "../../../api/generated";
import table from "../../../components/Table.module.css";
import { DayCells, FIGURE } from "./DayCells";
import { ItemRow } from "./ItemRow";
import styles from "./Items.module.css";
import { KINDS } from "./kinds";

type Props = {
  server: string;
  kind: ItemKind;
  items: ItemView[];
  /** Null while a filter hides some of what it sums. */
  total: DayFigures | null;
  selected: ItemView | undefined;
  onSelect: (name: string) => void;
};

export function ItemTable({ server, kind, items, total, selected, onSelect }: Props) {
  return (
    <table className={clsx(table.table, styles.items)} aria-label={KINDS[kind].tab}>
      <thead>
        <tr>
          <th>{KINDS[kind].column}</th>
          <th>Access</th>
          <th>Price per call</th>
          <th className={FIGURE}>24 h calls</th>
          <th className={FIGURE}>402 to paid</th>
          <th className={FIGURE}>Earned</th>
        </tr>
      </thead>
      <tbody>
        {items.map((item) => (
          <ItemRow key={item.name} server={server} item={item} selected={item === selected} onSelect={onSelect} />
        ))}
      </tbody>
      {total && (
        <tfoot className={table.optional}>
          <tr>
            <th className={styles.total} colSpan={3}>
              Last 24 hours
            </th>
            <DayCells day={total} />
          </tr>
        </tfoot>
      )}
    </table>
  );
}
