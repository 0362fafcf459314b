import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffect, useRef } from "react";
import type { Mode, RowType } from "../../../api/generated";
import { Button, Spinner } from "../../../components/Button";
import { ErrorNotice } from "../../../components/Notice";
import { plural } from "../../../format/count";
import styles from "./Drill.module.css";
import type { Drill } from "./drill";
import { RecordRow } from "./RecordRow";
import { type SaleRecord, useRecords } from "./useRecords";

const ROW_PX = 70;
const READ_AHEAD_ROWS = 30;

/** `3 paid calls, 1 refund`. */
function countOf(records: SaleRecord[], noun: string): string {
  const types = records.map((record) => ("type" in record ? record.type : "call"));
  const count = (...wanted: RowType[]) => types.filter((type) => wanted.includes(type)).length;
  const kinds = [
    { rows: count("call"), noun },
    { rows: count("call_refund", "payment_refund"), noun: "refund" },
    { rows: count("debt_repaid"), noun: "repayment" },
  ];
  return kinds
    .filter(({ rows }) => rows > 0)
    .map(({ rows, noun }) => plural(rows, noun))
    .join(", ");
}

export function RecordList({ mode, drill }: { mode: Mode; drill: Drill }) {
  const { data: records = [], error, hasNextPage, isFetching, fetchNextPage, refetch } = useRecords(mode, drill);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: records.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 4,
  });
  const rows = list.getVirtualItems();
  const wantsMore = hasNextPage && !error && (rows.at(-1)?.index ?? 0) + READ_AHEAD_ROWS > records.length;
  // After every drawing, because a long search may answer with an empty page that changes nothing else.
  useEffect(() => {
    if (wantsMore && !isFetching) void fetchNextPage({ cancelRefetch: false });
  });

  function moveFocus(event: KeyboardEvent) {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    const row = document.activeElement?.closest("li");
    const next = event.key === "ArrowDown" ? row?.nextElementSibling : row?.previousElementSibling;
    next?.querySelector("button")?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
    // A held key would run out of rows before the next frame tells of the scroll.
    scroller.current?.dispatchEvent(new Event("scroll"));
  }

  const noun = drill.subject === "calls" ? "paid call" : "money movement";
  const retry = (
    <Button small onClick={() => (hasNextPage ? fetchNextPage() : refetch())}>
      Try again
    </Button>
  );
  return (
    <>
      <ErrorNotice banner actionBelow error={error} action={retry} />
      <div ref={scroller} className={styles.scroller}>
        <ol
          aria-label={drill.subject === "calls" ? "Paid calls" : "Money received"}
          style={{ height: list.getTotalSize(), paddingTop: rows[0]?.start }}
          onKeyDown={moveFocus}
        >
          {rows.map(({ index }) => {
            const record = records[index];
            return (
              <li key={index} className={styles.record} style={{ height: ROW_PX }}>
                {record && <RecordRow record={record} isTabStop={index === list.range?.startIndex} />}
              </li>
            );
          })}
        </ol>
        {!error && (
          <small className={styles.end} role="status">
            {isFetching || hasNextPage ? (
              <>
                <Spinner /> Loading…
              </>
            ) : records.length > 0 ? (
              `That is all: ${countOf(records, noun)}.`
            ) : (
              `No ${noun}s here. Try a wider range of days.`
            )}
          </small>
        )}
      </div>
    </>
  );
}
