// What lies below the newest rows, a page at a time.

import { useInfiniteQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";
import { control } from "../../api/control";
import type { FeedRows, Mode, Outcome } from "../../api/generated";
import { callsIn } from "./call";
import { feedFilter } from "./filter";
import type { Shown } from "./useNewest";

const PAGE_CALLS = 500;
const NO_ROWS: FeedRows = { rows: [], next: null };

export type Listing = ReturnType<typeof useOlder>;

export function useOlder(mode: Mode, { filter, page }: Shown, isWanted: boolean) {
  const { rows, next } = page;
  // A page that is not full has room for the calls on file, so those are read without being asked for.
  const goesOnInFile = next?.position.source === "file";
  const enabled = next !== null && (isWanted || goesOnInFile);
  // Such a page gets a new cursor with every call, but the file adds to it only when one of its stored rows goes.
  const oldest = (outcome: Outcome) => rows.findLast((row) => row.outcome === outcome)?.id;
  const start = goesOnInFile ? [oldest("paid"), oldest("refund")] : next;
  const query = useInfiniteQuery({
    queryKey: ["feed_older", mode, filter, start, enabled],
    queryFn: ({ pageParam: before }) =>
      before ? control("feed_older", { mode, filter: feedFilter(filter), before, limit: PAGE_CALLS }) : NO_ROWS,
    initialPageParam: next,
    getNextPageParam: (older) => older.next,
    enabled,
    gcTime: 0,
    structuralSharing: false,
  });

  const { data, fetchNextPage } = query;
  const calls = useMemo(() => [...rows, ...(data?.pages.flatMap((older) => older.rows) ?? [])], [rows, data]);
  const olderInMemory = calls.slice(rows.length).filter((call) => !call.on_file);
  return {
    calls,
    hasAllRecent: next === null || goesOnInFile || data !== undefined,
    /** Null where the engine keeps no totals for the filter. */
    skipped: page.skipped === null ? null : page.skipped - callsIn(olderInMemory),
    hasMoreOnFile: query.hasNextPage,
    readMore: useCallback(() => void fetchNextPage({ cancelRefetch: false }), [fetchNextPage]),
    isLoading: query.isFetching,
    failed: query.isError ? query : undefined,
  };
}
