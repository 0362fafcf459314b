import { useVirtualizer } from "@tanstack/react-virtual";
import { clsx } from "clsx";
import { type KeyboardEvent, useEffect, useRef } from "react";
import type { BuyerPage, BuyerView } from "../../api/generated";
import { AlignedMoney, decimalsOf } from "../../components/AlignedMoney";
import { Button } from "../../components/Button";
import { Buyer } from "../../components/Buyer";
import { ErrorNotice } from "../../components/Notice";
import table from "../../components/Table.module.css";
import { formatCount, NONE } from "../../format/count";
import { formatMoment } from "../../format/time";
import { BuyerMarks } from "./BuyerMarks";
import styles from "./Buyers.module.css";
import { ConnectsWith } from "./ConnectsWith";
import { type Listing, useBuyerRows } from "./useBuyerRows";

const ROW_PX = 36;

type Props = { listing: Listing; firstPage: BuyerPage; openId: string | undefined; onOpen: (id: string) => void };

export function BuyerTable({ listing, firstPage, openId, onOpen }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: firstPage.total,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 10,
  });
  const rows = list.getVirtualItems();
  const { buyerAt, failed } = useBuyerRows(listing, firstPage, rows[0]?.index ?? 0, rows.at(-1)?.index ?? 0);
  const shown = rows.flatMap(({ index }) => buyerAt(index) ?? []);
  const decimals = Math.max(...shown.flatMap((buyer) => [buyer.balance_micros, buyer.spent_micros].map(decimalsOf)));
  // Tab stops at one row and the arrows do the rest, or Tab would never reach the pane.
  const tabStop = rows.find(({ index }) => openId && buyerAt(index)?.id === openId)?.index ?? list.range?.startIndex;

  // biome-ignore lint/correctness/useExhaustiveDependencies: another search or order starts at the top
  useEffect(() => {
    scroller.current?.scrollTo(0, 0);
  }, [listing]);

  const retry = (
    <Button small onClick={() => failed?.refetch()}>
      Try again
    </Button>
  );
  return (
    <>
      <ErrorNotice banner error={failed?.error ?? null} action={retry} />
      <div ref={scroller} className={styles.scroller}>
        <table className={clsx(table.table, styles.buyers)} aria-label="Buyers" aria-rowcount={firstPage.total + 1}>
          <thead>
            <tr aria-rowindex={1}>
              <th>Buyer</th>
              <th className={table.number}>Balance</th>
              <th className={clsx(table.number, styles.spent)}>Spent</th>
              <th className={clsx(table.number, table.optional)}>Paid calls</th>
              <th className={clsx(table.number, table.optional)}>Last paid call</th>
              <th className={styles.ways}>Connects with</th>
            </tr>
          </thead>
          <tbody
            style={{ height: list.getTotalSize(), paddingTop: rows[0]?.start }}
            onKeyDown={(event) => moveFocus(event, scroller.current)}
          >
            {rows.map(({ index }) => {
              const buyer = buyerAt(index);
              return (
                <tr
                  key={index}
                  className={table.selectable}
                  style={{ height: ROW_PX }}
                  aria-rowindex={index + 2}
                  aria-current={buyer !== undefined && buyer.id === openId}
                >
                  {buyer ? (
                    <BuyerCells buyer={buyer} decimals={decimals} isTabStop={index === tabStop} onOpen={onOpen} />
                  ) : (
                    <td className={table.faint}>Loading…</td>
                  )}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </>
  );
}

function moveFocus(event: KeyboardEvent, scroller: HTMLElement | null): void {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  const row = document.activeElement?.closest("tr");
  const next = event.key === "ArrowDown" ? row?.nextElementSibling : row?.previousElementSibling;
  next?.querySelector("button")?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
  // The browser tells of a scroll only with the next frame, and a held key would run out of rows before then.
  scroller?.dispatchEvent(new Event("scroll"));
}

type CellProps = { buyer: BuyerView; decimals: number; isTabStop: boolean; onOpen: Props["onOpen"] };

function BuyerCells({ buyer, decimals, isTabStop, onOpen }: CellProps) {
  const { id, label, last_call_ms } = buyer;
  return (
    <>
      <td className={styles.who}>
        <button
          type="button"
          className={clsx(table.opener, "truncate")}
          tabIndex={isTabStop ? 0 : -1}
          onClick={() => onOpen(id)}
        >
          <Buyer name={label ?? id} />
        </button>
        <BuyerMarks buyer={buyer} />
      </td>
      <td className={table.number}>
        <strong>
          <AlignedMoney micros={buyer.balance_micros} decimals={decimals} />
        </strong>
      </td>
      <td className={clsx(table.number, styles.spent)}>
        <AlignedMoney micros={buyer.spent_micros} decimals={decimals} />
      </td>
      <td className={clsx(table.number, table.optional)}>{formatCount(buyer.paid_calls)}</td>
      <td className={clsx(table.number, table.optional, table.faint)}>
        {last_call_ms === null ? NONE : formatMoment(last_call_ms)}
      </td>
      <td className={clsx(styles.ways, table.faint)}>
        <ConnectsWith buyer={buyer} />
      </td>
    </>
  );
}
