import { useInfiniteQuery } from "@tanstack/react-query";
import { useId } from "react";
import { control } from "../../../api/control";
import type { CallView, InflowView, Mode } from "../../../api/generated";
import { type Drill, filterOf } from "./drill";

const PAGE_ROWS = 100;

export type SaleRecord = CallView | InflowView;
type Page = { records: SaleRecord[]; next: number | null };

async function readPage(mode: Mode, drill: Drill, before: number | null): Promise<Page> {
  const [filter, page] = [filterOf(drill), { mode, before, limit: PAGE_ROWS }];
  if (drill.subject === "calls") {
    const { calls, next } = await control("call_list", { ...page, filter });
    return { records: calls, next };
  }
  const { inflows, next } = await control("inflow_list", { ...page, range: filter.range, rail: filter.rail ?? null });
  return { records: inflows, next };
}

/** The records behind a figure. They ignore later sales, so they hold still and go on agreeing with it. */
export function useRecords(mode: Mode, drill: Drill) {
  return useInfiniteQuery({
    queryKey: ["records", useId()],
    queryFn: ({ pageParam }) => readPage(mode, drill, pageParam),
    initialPageParam: null as number | null,
    getNextPageParam: (page) => page.next,
    select: ({ pages }) => pages.flatMap((page) => page.records),
    structuralSharing: false,
    gcTime: 0,
  });
}
