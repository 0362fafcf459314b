import { clsx } from "clsx";
import { ArrowDown } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useMemo, useState } from "react";
import { AlignedMoney, decimalsOf } from "../../../components/AlignedMoney";
import link from "../../../components/Link.module.css";
import { formatCount } from "../../../format/count";
import styles from "./Tables.module.css";

const FIRST_ROWS = 5;
const MORE_ROWS = 50;

export type Column<Of> = {
  heading: string;
  hint?: string;
  /** What it sorts by. */
  value: (of: Of) => number | null;
  text: (of: Of) => string;
  /** Amounts of money line up on their points. */
  isMoney?: boolean;
  strong?: boolean;
  /** Left out where the table is narrow. */
  optional?: boolean;
};

export type Rows<Entry, Of> = {
  entries: Entry[];
  figures: (entry: Entry) => Of;
  name: (entry: Entry, rank: number) => ReactNode;
  /** With no entry, it is the total that was clicked. */
  open: (entry: Entry | undefined, column?: Column<Of>) => void;
  total?: Of;
};

type Props<Entry, Of> = Rows<Entry, Of> & {
  label: string;
  noun: string;
  columns: Column<Of>[];
  /** What the rows leave out of the total. */
  remainder?: ReactNode;
};

/** Figures that each open what is behind them. It draws few rows until asked, however many there are. */
export function FigureTable<Entry, Of>(props: Props<Entry, Of>) {
  const { label, noun, columns, entries, figures, name, open, total, remainder } = props;
  const [sortedBy, setSortedBy] = useState<string>();
  const [shown, setShown] = useState(FIRST_ROWS);
  const sortValue = columns.find(({ heading }) => heading === sortedBy)?.value;
  const sorted = useMemo(() => {
    const ranked = entries.map((entry, rank) => ({ entry, rank }));
    if (!sortValue) return ranked;
    const size = (entry: Entry) => sortValue(figures(entry)) ?? Number.MIN_SAFE_INTEGER;
    return ranked.sort((one, other) => size(other.entry) - size(one.entry));
  }, [entries, figures, sortValue]);
  const left = entries.length - shown;

  const rows = sorted.slice(0, shown);
  const inView = [...rows.map(({ entry }) => figures(entry)), ...(total ? [total] : [])];
  const decimals = columns.map(({ isMoney, value }) =>
    isMoney ? Math.max(...inView.map((of) => decimalsOf(value(of)))) : 0,
  );

  const cells = (of: Of, entry?: Entry) =>
    columns.map((column, position) => (
      <td key={column.heading} className={clsx(column.optional && styles.optional, column.strong && styles.strong)}>
        <button type="button" tabIndex={-1} onClick={() => open(entry, column)}>
          {column.isMoney ? (
            <AlignedMoney micros={column.value(of) ?? 0} decimals={decimals[position] ?? 0} />
          ) : (
            column.text(of)
          )}
        </button>
      </td>
    ));

  return (
    <>
      <div className={styles.frame}>
        <table className={styles.table} aria-label={label} onKeyDown={moveFocus}>
          <thead>
            <tr>
              <th>{noun}</th>
              {columns.map(({ heading, hint, optional }) => (
                <th
                  key={heading}
                  className={clsx(optional && styles.optional)}
                  aria-sort={heading === sortedBy ? "descending" : undefined}
                >
                  <button
                    type="button"
                    tabIndex={-1}
                    title={hint}
                    onClick={() => setSortedBy(heading === sortedBy ? undefined : heading)}
                  >
                    {heading === sortedBy && <ArrowDown />}
                    {heading}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ entry, rank }, position) => (
              <tr key={rank}>
                <td>
                  <button type="button" tabIndex={position === 0 ? 0 : -1} onClick={() => open(entry)}>
                    {name(entry, rank)}
                  </button>
                </td>
                {cells(figures(entry), entry)}
              </tr>
            ))}
          </tbody>
          {total && (
            <tfoot>
              <tr>
                <th>Total</th>
                {cells(total)}
              </tr>
            </tfoot>
          )}
        </table>
      </div>
      {(entries.length === 0 || entries.length > FIRST_ROWS || remainder) && (
        <div className={styles.below}>
          {entries.length === 0 && <span>None in this period.</span>}
          {entries.length > FIRST_ROWS && (
            <button
              type="button"
              className={link.link}
              onClick={() => setShown(left > 0 ? shown + MORE_ROWS : FIRST_ROWS)}
            >
              {left > MORE_ROWS && `Show ${MORE_ROWS} more of ${formatCount(entries.length)}`}
              {left > 0 && left <= MORE_ROWS && `Show ${left} more`}
              {left <= 0 && "Show fewer"}
            </button>
          )}
          {remainder && <span>{remainder}</span>}
        </div>
      )}
    </>
  );
}

/** Tab stops at a table once, and the arrows reach every figure and heading in it. */
function moveFocus(event: KeyboardEvent<HTMLTableElement>): void {
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  const cell = document.activeElement?.closest<HTMLTableCellElement>("td, th");
  const row = cell?.closest("tr");
  if (!move || !cell || !row) return;
  event.preventDefault();
  const [down = 0, right = 0] = move;
  const buttons = [...(event.currentTarget.rows[row.rowIndex + down]?.cells ?? [])].map((cell) =>
    cell.offsetParent ? cell.querySelector("button") : null,
  );
  const ahead = right < 0 ? buttons.slice(0, cell.cellIndex).reverse() : buttons.slice(cell.cellIndex + right);
  ahead.find(Boolean)?.focus();
}
