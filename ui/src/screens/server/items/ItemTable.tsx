import { clsx } from "clsx";
import type { KeyboardEvent } from "react";
import type { DayFigures, ItemView, ServerView } from "../../../api/generated";
import { KINDS, keyOf } from "../../../components/kinds";
import { Scroll } from "../../../components/Layout";
import table from "../../../components/Table.module.css";
import { DayCells, FIGURE } from "./DayCells";
import { ItemRow } from "./ItemRow";
import styles from "./Items.module.css";
import type { Shelf } from "./shelves";
import { useRows } from "./useRows";

type Props = {
  server: ServerView;
  shelf: Shelf;
  items: ItemView[];
  /** Null while a filter hides some of what it sums. */
  total: DayFigures | null;
  totalLabel: string;
  selected: ItemView | undefined;
  /** Opens the selected row with the cursor in its price. */
  startsEditing: boolean;
  ticked: ReadonlySet<string>;
  onSelect: (key: string) => void;
  onTick: (keys: string[], ticked: boolean) => void;
};

export function ItemTable({
  server,
  shelf,
  items,
  total,
  totalLabel,
  selected,
  startsEditing,
  ticked,
  onSelect,
  onTick,
}: Props) {
  const { scroller, rows, rest, measure } = useRows(items.length, selected ? items.indexOf(selected) : -1);
  const { label, use } = KINDS[shelf.kinds[0]];
  const keys = items.map(keyOf);
  const allTicked = keys.every((key) => ticked.has(key));
  const someTicked = keys.some((key) => ticked.has(key));
  return (
    <Scroll ref={scroller}>
      <table
        aria-rowcount={items.length + (total ? 2 : 1)}
        className={clsx(table.table, styles.items)}
        aria-label={shelf.title}
      >
        <thead>
          <tr aria-rowindex={1}>
            <th>
              {" "}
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
        <tbody style={{ paddingBottom: rest }} onKeyDown={moveFocus}>
          {rows.map(({ index, gap }) => {
            const item = items[index];
            return (
              item && (
                <ItemRow
                  key={keyOf(item)}
                  ref={measure}
                  index={index}
                  gap={gap}
                  startsEditing={startsEditing && item === selected}
                  server={server.name}
                  serverId={server.id}
                  item={item}
                  selected={item === selected}
                  ticked={ticked.has(keyOf(item))}
                  onSelect={onSelect}
                  onTick={onTick}
                />
              )
            );
          })}
        </tbody>
        {total && (
          <tfoot className={table.optional}>
            <tr aria-rowindex={items.length + 2}>
              <th className={styles.total} colSpan={3}>
                {totalLabel}
              </th>
              <DayCells day={total} />
            </tr>
          </tfoot>
        )}
      </table>
    </Scroll>
  );
}

/** The arrows go from name to name and select, where Tab would stop at each of a row's controls. */
function moveFocus(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if ((event.key !== "ArrowDown" && event.key !== "ArrowUp") || !target.matches(`.${table.opener}`)) return;
  event.preventDefault();
  const row = target.closest("tr");
  const next = event.key === "ArrowDown" ? row?.nextElementSibling : row?.previousElementSibling;
  const name = next?.querySelector("button");
  name?.focus();
  name?.click();
}
