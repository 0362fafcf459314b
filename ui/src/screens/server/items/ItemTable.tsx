import { clsx } from "clsx";
import type { DayFigures, ItemView, ServerView } from "../../../api/generated";
import { KINDS, keyOf } from "../../../components/kinds";
import table from "../../../components/Table.module.css";
import { DayCells, FIGURE } from "./DayCells";
import { ItemRow } from "./ItemRow";
import styles from "./Items.module.css";
import type { Shelf } from "./shelves";

type Props = {
  server: ServerView;
  shelf: Shelf;
  items: ItemView[];
  /** Null while a filter hides some of what it sums. */
  total: DayFigures | null;
  totalLabel: string;
  selected: ItemView | undefined;
  ticked: ReadonlySet<string>;
  onSelect: (key: string) => void;
  onTick: (keys: string[], ticked: boolean) => void;
};

export function ItemTable({ server, shelf, items, total, totalLabel, selected, ticked, onSelect, onTick }: Props) {
  const { label, use } = KINDS[shelf.kinds[0]];
  const keys = items.map(keyOf);
  const allTicked = keys.every((key) => ticked.has(key));
  const someTicked = keys.some((key) => ticked.has(key));
  return (
    <table className={clsx(table.table, styles.items)} aria-label={shelf.title}>
      <thead>
        <tr>
          <th>
            <input
              type="checkbox"
              ref={(box) => {
                if (box) box.indeterminate = someTicked && !allTicked;
              }}
              className={styles.tick}
              aria-label="Select all shown"
              checked={allTicked}
              onChange={() => onTick(keys, !allTicked)}
            />
            {label}
          </th>
          <th>Access</th>
          <th>Price per {use}</th>
          <th className={FIGURE}>24 h {use}s</th>
          <th className={FIGURE}>402 to paid</th>
          <th className={FIGURE}>Earned</th>
        </tr>
      </thead>
      <tbody>
        {items.map((item) => (
          <ItemRow
            key={keyOf(item)}
            server={server.name}
            serverId={server.id}
            item={item}
            selected={item === selected}
            ticked={ticked.has(keyOf(item))}
            onSelect={onSelect}
            onTick={onTick}
          />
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
