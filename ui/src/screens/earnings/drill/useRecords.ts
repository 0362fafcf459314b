import { useInfiniteQuery } from "@tanstack/react-query";
import { useId } from "react";
import { control } from "../../../api/control";
import type { CallCursor, CallView, InflowView, Mode } from "../../../api/generated";
import { type Drill, filterOf } from "./drill";

const PAGE_ROWS = 100;

export type SaleRecord = CallView | InflowView;
/** A list of payments goes on from an id. */
type Cursor = CallCursor | number | null;
type Page = { records: SaleRecord[]; next: Cursor };

async function readPage(mode: Mode, drill: Drill, cursor: Cursor): Promise<Page> {
  const filter = filterOf(drill);
  if (drill.subject === "calls") {
    const before = typeof cursor === "number" ? null : cursor;
    const { calls, next } = await control("call_list", { mode, filter, before, limit: PAGE_ROWS });
    return { records: calls, next };
  }
  const { range, rail = null, as_of } = filter;
  const before = typeof cursor === "number" ? cursor : null;
  const { inflows, next } = await control("inflow_list", { mode, range, rail, as_of, before, limit: PAGE_ROWS });
  return { records: inflows, next };
}

/** The records behind a figure. They are as of its instant, so they hold still and agree with it. */
export function useRecords(mode: Mode, drill: Drill) {
  return useInfiniteQuery({
    queryKey: ["records", useId()],
    queryFn: ({ pageParam }) => readPage(mode, drill, pageParam),
    initialPageParam: null as Cursor,
    getNextPageParam: (page) => page.next,
    select: ({ pages }) => pages.flatMap((page) => page.records),
    structuralSharing: false,
    gcTime: 0,
  });
}
