import { useVirtualizer } from "@tanstack/react-virtual";
import { clsx } from "clsx";
import { type KeyboardEvent, memo, type ReactNode, useEffect, useMemo } from "react";
import { flushSync } from "react-dom";
import type { FeedRow } from "../../api/generated";
import { decimalsOf } from "../../components/AlignedMoney";
import table from "../../components/Table.module.css";
import { CallCells } from "./CallCells";
import { isToday, ROW_PX } from "./call";
import styles from "./Feed.module.css";
import type { Hold } from "./useHold";

const HEAD_PX = 31;
const READ_AHEAD_ROWS = 50;
/** The line between the feed's own rows and those on file. */
const DIVIDER = null;

type Props = {
  calls: FeedRow[];
  openId: number | undefined;
  hold: Hold;
  onOpen: (call: FeedRow) => void;
  /** Given while scrolling should read more. */
  onNearEnd: (() => void) | undefined;
  /** Stands in for the table when there are no calls. */
  children?: ReactNode;
};

export const CallTable = memo(function CallTable({ calls, openId, hold, onOpen, onNearEnd, children }: Props) {
  const lines = useMemo(() => {
    const firstFiled = calls.findIndex((call) => call.on_file);
    return firstFiled < 0 ? calls : [...calls.slice(0, firstFiled), DIVIDER, ...calls.slice(firstFiled)];
  }, [calls]);
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => hold.scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 3,
  });
  const drawn = list.getVirtualItems();
  const inView = drawn.flatMap(({ index }) => lines[index] ?? []);
  const decimals = Math.max(...inView.map((call) => decimalsOf(call.amount_micros)));
  // Tab stops at one row and the arrows do the rest, or Tab would never reach the pane.
  const top = list.range?.startIndex ?? 0;
  const tabStop = inView.find(({ id }) => id === openId) ?? lines[top] ?? lines[top + 1];

  const isNearEnd = (drawn.at(-1)?.index ?? 0) >= lines.length - READ_AHEAD_ROWS;
  useEffect(() => {
    if (isNearEnd) onNearEnd?.();
  }, [isNearEnd, onNearEnd]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: only opening another call scrolls to it
  useEffect(() => {
    const index = lines.findIndex((line) => line && line.id === openId);
    if (index >= 0) reveal(hold.scroller.current, index);
  }, [openId]);

  function moveFocus(event: KeyboardEvent) {
    const scroller = hold.scroller.current;
    const from = Number(document.activeElement?.closest("tr")?.ariaRowIndex) - 2;
    const page = Math.floor((scroller?.clientHeight ?? 0) / ROW_PX) - 1;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: lines.length, Home: -lines.length };
    const step = steps[event.key as keyof typeof steps];
    if (!step) return;
    event.preventDefault();
    let index = Math.min(Math.max(from + step, 0), lines.length - 1);
    if (lines[index] === DIVIDER) index += step < 0 && index > 0 ? -1 : 1;
    reveal(scroller, index);
    // The browser tells of a scroll only with the next frame, and the row has to be drawn to take the focus.
    flushSync(() => scroller?.dispatchEvent(new Event("scroll")));
    scroller?.querySelector<HTMLElement>(`[aria-rowindex="${index + 2}"] button`)?.focus({ preventScroll: true });
    const call = lines[index];
    if (call && openId !== undefined) onOpen(call);
  }

  return (
    <div ref={hold.scroller} className={styles.scroller} {...hold.listeners}>
      {children ?? (
        <table
          className={clsx(table.table, styles.calls)}
          aria-label="Calls"
          aria-rowcount={lines.length + 1}
          data-dated={inView.some((call) => !isToday(call.at_ms))}
        >
          <thead>
            <tr aria-rowindex={1}>
              <th>Time</th>
              <th>Outcome</th>
              <th>Server / item</th>
              <th className={table.optional}>Buyer</th>
              <th className={table.optional}>Paid by</th>
              <th className={table.number}>Amount</th>
              <th className={clsx(table.number, table.optional)}>Duration</th>
            </tr>
          </thead>
          <tbody style={{ height: list.getTotalSize(), paddingTop: drawn[0]?.start }} onKeyDown={moveFocus}>
            {drawn.map(({ index }) => {
              const call = lines[index];
              return call ? (
                <tr
                  key={call.id}
                  className={table.selectable}
                  aria-rowindex={index + 2}
                  aria-current={call.id === openId}
                >
                  <CallCells call={call} decimals={decimals} isTabStop={call === tabStop} onOpen={onOpen} />
                </tr>
              ) : (
                <tr key="divider" className={styles.divider} aria-rowindex={index + 2}>
                  <td colSpan={7}>Older paid calls, on file</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
    </div>
  );
});

/** Scrolls no further than it takes to show the whole line. */
function reveal(scroller: HTMLElement | null, index: number): void {
  if (!scroller) return;
  const least = (index + 1) * ROW_PX + HEAD_PX - scroller.clientHeight;
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), index * ROW_PX);
}
